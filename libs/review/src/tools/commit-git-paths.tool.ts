import { CommandResult } from '@farhand/jobs';
import { type Command, commitPaths, describeCommand } from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import {
  type Input,
  type Output,
  type ProjectCall,
  ProjectPath,
  Tool,
  boundedText,
  defineTool,
} from '@farhand/tooling';
import { z } from 'zod';
import { GIT_COMMAND_TOOL, GitCommands } from '../git-commands.js';

const spec = defineTool({
  ...GIT_COMMAND_TOOL,
  name: 'commit_git_paths',
  aliases: ['git_commit_paths'],
  description:
    'Commit exactly these changed files, as they are in the folder, if HEAD is still expected_head. Other staged and unstaged work stays as it is. Runs no hooks, and does not sign. undo_session_changes takes it back.',
  input: z.strictObject({
    paths: z.array(ProjectPath).min(1).max(32),
    message: boundedText(16 * 1024)
      .regex(/\S/, 'is empty')
      .regex(/^[^\0]*$/, 'holds a NUL'),
    expected_head: z
      .string()
      .regex(/^[\da-f]{7,64}$/i, "expected HEAD's commit id, which read_git_log gives")
      .toLowerCase(),
  }),
  output: CommandResult.extend({
    committed: z.literal(true).optional(),
    previous_head: z.string().optional(),
    new_head: z.string().optional(),
    committed_paths: z.array(z.string()).optional(),
    hook_policy: z.literal('bypassed_exact_tree').optional(),
  }),
  command: ({ paths }) => equivalent(paths),
  subject: ({ paths }) => paths.join(' '),
});

/** The command that does the same, so that a policy's rules for `git commit` hold. */
function equivalent(paths: string[]): Command {
  return { argv: ['git', 'commit', '--no-verify', '--', ...paths] };
}

@Tool(spec)
export class CommitGitPaths {
  constructor(
    private readonly commands: GitCommands,
    private readonly hub: RunnerHub,
  ) {}

  async run({ paths, message, expected_head }: Input<typeof spec>, call: ProjectCall): Promise<Output<typeof spec>> {
    const request = { paths, expectedHead: expected_head, message: `${message.replace(/\r\n/g, '\n').trim()}\n` };
    const result = await this.commands.run(spec, describeCommand(equivalent(paths)), call, (jobId, owner) =>
      this.hub.call(call.project, commitPaths, { jobId, owner, ...request }, call.signal),
    );
    if (result.execution_state === 'pending') return result;
    const { stdout_tail: printed = '', exit_code, ...notes } = result;
    const [, previous_head, new_head] = /([\da-f]{40,64})\.\.([\da-f]{40,64})\s*$/.exec(printed) ?? [];
    return {
      committed: true,
      previous_head,
      new_head,
      committed_paths: [...new Set(paths)],
      hook_policy: 'bypassed_exact_tree',
      ...notes,
    };
  }
}
