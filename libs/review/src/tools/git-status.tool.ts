import { type WorkspaceSummary, firstThatFit, workspaceSummary } from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import { type Input, type Output, type ProjectCall, Tool, defineTool } from '@farhand/tooling';
import { z } from 'zod';

const spec = defineTool({
  name: 'git_status',
  aliases: ['get_git_status'],
  description: 'The branch and the dirty paths, as `git status --short --branch` prints them.',
  category: 'review',
  listing: 'extended',
  scopes: ['project:read'],
  effect: 'read',
  target: 'project',
  input: z.strictObject({}),
  output: z.object({
    exit_code: z.int(),
    non_git_project: z.literal(true).optional(),
    unfinished: z.string().optional(),
    secret_files_hidden: z.int().optional(),
    stdout: z.string(),
    stderr: z.string().optional(),
    warning: z.string().optional(),
  }),
});

const MAX_PATHS = 1000;
const FRAME_BYTES = 1000;
const GIT_FATAL = 128;

@Tool(spec)
export class GitStatus {
  constructor(private readonly hub: RunnerHub) {}

  async run(_input: Input<typeof spec>, call: ProjectCall): Promise<Output<typeof spec>> {
    const summary = await this.hub.call(call.project, workspaceSummary, { maxPaths: MAX_PATHS }, call.signal);
    if (summary.status === 'unavailable') {
      return {
        exit_code: GIT_FATAL,
        non_git_project: !summary.isRepository || undefined,
        stdout: '',
        stderr: summary.reason,
      };
    }
    const lines = firstThatFit(
      summary.paths.map(({ code, from, path }) => `${code} ${from ? `${quoted(from)} -> ` : ''}${quoted(path)}`),
      call.maxResultBytes - FRAME_BYTES,
    );
    const omitted = summary.totalPaths - lines.length;
    return {
      exit_code: 0,
      unfinished: summary.unfinished,
      secret_files_hidden: summary.counts.hidden || undefined,
      stdout: `${[`## ${branchLine(summary)}`, ...lines].join('\n')}\n`,
      warning: omitted > 0 ? `${omitted} more paths are left out. show_changes lists them in pages.` : undefined,
    };
  }
}

function branchLine({ branch, head, upstream, ahead, behind }: WorkspaceSummary): string {
  if (branch === undefined) return 'HEAD (no branch)';
  if (head === undefined) return `No commits yet on ${branch}`;
  if (upstream === undefined) return branch;
  const distance =
    ahead === undefined ? ['gone'] : [ahead && `ahead ${ahead}`, behind && `behind ${behind}`].filter(Boolean);
  return `${branch}...${upstream}${distance.length > 0 ? ` [${distance.join(', ')}]` : ''}`;
}

/** Only a name that could pass for something else is quoted, and then as JSON, which a caller can send back. */
function quoted(path: string): string {
  return /[\p{Cc}"]| -> |^ | $/u.test(path) ? JSON.stringify(path) : path;
}
