import { type WorkspaceSummary, jsonBytes, workspaceSummary } from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import { Ledger } from '@farhand/sessions';
import { type Input, type Output, type ProjectCall, Tool, clamped, defineTool, rare } from '@farhand/tooling';
import { z } from 'zod';
import { DiffReader, sinceSessionStart } from '../diff-reader.js';
import { DiffOutput, PagingArguments } from '../diff-schemas.js';

const spec = defineTool({
  name: 'show_changes',
  aliases: ['read_workspace_changes'],
  description:
    'List changed files, untracked too. include_diff adds the diff. since=session leaves out earlier changes.',
  category: 'review',
  listing: 'default',
  scopes: ['project:read'],
  effect: 'read',
  target: 'project',
  input: z.strictObject({
    include_diff: z.boolean().optional(),
    since: z.enum(['head', 'session']).optional(),
    ...PagingArguments.shape,
    fold_generated: rare(z.boolean().optional().describe('Sums up a lock file even if paths names it.')),
    session_event_limit: rare(clamped(0, 50).optional().describe("Adds this many of the session's latest calls.")),
  }),
  output: z.object({
    branch: z.string().optional(),
    head: z.string().optional(),
    ahead: z.int().optional(),
    behind: z.int().optional(),
    /** Whether nothing differs from HEAD. */
    clean: z.boolean().optional(),
    unfinished: z.string().optional(),
    non_git_project: z.literal(true).optional(),
    since: z.literal('session').optional(),
    counts: z.record(z.string(), z.int()).optional(),
    conflicts: z.array(z.string()).optional(),
    ...DiffOutput.shape,
    session_events: z
      .array(z.object({ tool: z.string(), subject: z.string().optional(), error_kind: z.string().optional() }))
      .optional(),
  }),
  subject: ({ paths }) => paths?.join(' ') ?? '',
});

const LISTED_CONFLICTS = 20;

@Tool(spec)
export class ShowChanges {
  constructor(
    private readonly hub: RunnerHub,
    private readonly diffs: DiffReader,
    private readonly ledger: Ledger,
  ) {}

  async run(input: Input<typeof spec>, call: ProjectCall): Promise<Output<typeof spec>> {
    const summary = await this.hub.call(call.project, workspaceSummary, { maxPaths: LISTED_CONFLICTS }, call.signal);
    const hasHead = summary.status !== 'unavailable';
    const since = input.since ?? (hasHead || !(call.session ?? call.evidenceSession) ? 'head' : 'session');
    if (since === 'head' && !hasHead) {
      const warning = `${summary.reason ?? ''} With a session_id, this compares with the session's start.`;
      return { ...stateOf(summary), files: [], warning };
    }
    const scope = since === 'session' ? sinceSessionStart(call) : ({ kind: 'workspace' } as const);
    const heading = input.continuation === undefined && {
      ...stateOf(summary),
      since: since === 'session' ? since : undefined,
      // The counts are against HEAD, and would contradict a list that is not.
      ...(since === 'session' && { counts: undefined }),
      session_events: await this.events(call, input.session_event_limit),
    };
    const query = { tool: spec.name, input, scope, withText: input.include_diff === true };
    const { output } = await this.diffs.read(call, { ...query, reservedBytes: jsonBytes(heading) });
    return { ...heading, ...output };
  }

  private async events(
    { evidenceSession, session = evidenceSession }: ProjectCall,
    limit = 0,
  ): Promise<Output<typeof spec>['session_events']> {
    if (!session || limit === 0) return undefined;
    return (await this.ledger.latest(session.id, limit)).map(({ tool, subject, errorKind }) => ({
      tool,
      subject: subject ?? undefined,
      error_kind: errorKind ?? undefined,
    }));
  }
}

function stateOf({ status, counts: { hidden, ...counts }, ...summary }: WorkspaceSummary): Output<typeof spec> {
  if (status === 'unavailable') return summary.isRepository ? {} : { non_git_project: true };
  const nonZero = Object.entries(counts).filter(([, count]) => count > 0);
  return {
    branch: summary.branch,
    head: summary.head?.slice(0, 12),
    ahead: summary.ahead || undefined,
    behind: summary.behind || undefined,
    clean: status === 'clean',
    unfinished: summary.unfinished,
    counts: nonZero.length > 0 ? Object.fromEntries(nonZero) : undefined,
    conflicts: counts.conflicted > 0 ? summary.paths.slice(0, counts.conflicted).map(({ path }) => path) : undefined,
  };
}
