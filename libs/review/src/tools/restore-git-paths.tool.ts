import { CommandResult } from '@farhand/jobs';
import { type Command, describeCommand, restorePaths, unlessEmpty, workspaceSummary } from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import { type Input, type Output, type ProjectCall, ProjectPath, Tool, defineTool } from '@farhand/tooling';
import { posix } from 'node:path';
import { z } from 'zod';
import { GIT_COMMAND_TOOL, GitCommands } from '../git-commands.js';

const MAX_STATUS_PATHS = 2000;
const MAX_STAGED_SHOWN = 20;

const spec = defineTool({
  ...GIT_COMMAND_TOOL,
  name: 'restore_git_paths',
  aliases: ['git_restore_paths'],
  description:
    'Discard the unstaged changes to these tracked files or folders, whoever made them, as git restore does. What is staged stays. To take back only your own work, or this call, use undo_session_changes.',
  input: z.strictObject({ paths: z.array(ProjectPath).min(1).max(64) }),
  output: CommandResult.extend({
    restored_paths: z.array(z.string()).optional(),
    /** The first of the files that still differ from HEAD, because their changes are staged. */
    still_staged: z.array(z.string()).optional(),
  }),
  command: ({ paths }) => equivalent(paths),
  subject: ({ paths }) => paths.join(' '),
});

function equivalent(paths: string[]): Command {
  return { argv: ['git', 'restore', '--', ...paths] };
}

@Tool(spec)
export class RestoreGitPaths {
  constructor(
    private readonly commands: GitCommands,
    private readonly hub: RunnerHub,
  ) {}

  async run({ paths }: Input<typeof spec>, call: ProjectCall): Promise<Output<typeof spec>> {
    const { project, signal } = call;
    // Asked first, since a failure after the job would hide that it ran. A restore leaves the index as it is.
    const before = await this.hub.call(project, workspaceSummary, { maxPaths: MAX_STATUS_PATHS }, signal);
    const result = await this.commands.run(spec, describeCommand(equivalent(paths)), call, (jobId, owner) =>
      this.hub.call(project, restorePaths, { jobId, owner, paths }, signal),
    );
    if (result.execution_state === 'pending') return result;
    const isNamed = (file: string): boolean => paths.some((path) => `${file}/`.startsWith(posix.join(path, '/')));
    const staged = before.paths.filter(({ code, path }) => /^[^ ?]/.test(code) && isNamed(path));
    return {
      ...result,
      exit_code: undefined,
      restored_paths: [...new Set(paths)],
      still_staged: unlessEmpty(staged.slice(0, MAX_STAGED_SHOWN).map(({ path }) => path)),
    };
  }
}
