import {
  CommitName,
  DomainError,
  FollowUp,
  type LoggedCommit,
  LoggedCommits,
  type OutputOf,
  type TracedLines,
  continuation,
  jsonBytes,
  readHistory,
  unlessEmpty,
} from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import { type Input, type Output, type ProjectCall, Tool, clamped, defineTool } from '@farhand/tooling';
import { z } from 'zod';

const MAX_SKIP = 10_000;
const MAX_TIME_MS = 30_000;
/** Left for the runner to send back what it has. */
const ANSWER_MS = 1000;
const FRAME_BYTES = 900;

const LineNumber = z.int().min(1).max(100_000_000);

const spec = defineTool({
  name: 'read_git_log',
  aliases: ['git_log'],
  description:
    'Commits, newest first. Narrow by path (follows renames), by text (commits that added or removed it), or by start_line and end_line of a path (how those lines came to be).',
  category: 'review',
  listing: 'extended',
  scopes: ['project:read'],
  effect: 'read',
  target: 'project',
  input: z.strictObject({
    limit: clamped(1, 100).optional().describe('Default 20, or 5 with diffs'),
    skip: clamped(0, MAX_SKIP).optional(),
    head_commit: CommitName.optional().describe('Where to start: a hash, branch or tag. Default HEAD'),
    path: z.string().max(4096).optional(),
    text: z
      .string()
      .min(1)
      .max(1000)
      .regex(/^[^\0]*$/, 'must not hold a NUL')
      .optional()
      .describe('Plain text, not a regex'),
    ignore_case: z.boolean().optional(),
    start_line: LineNumber.optional().describe('In the working file, or in head_commit if that is given'),
    end_line: LineNumber.optional(),
    include_diff: z.boolean().optional().describe('Adds messages and diffs. Default: only with start_line'),
  }),
  output: z.object({
    head_commit: z.string().optional(),
    count: z.int(),
    truncated: z.boolean(),
    next_skip: z.int().optional(),
    commits: LoggedCommits,
    note: z.string().optional(),
    suggested_call: FollowUp.optional(),
  }),
  subject: ({ path, text }) => [path, text].filter(Boolean).join(' ') || '.',
});

type Arguments = Input<typeof spec>;

@Tool(spec)
export class ReadGitLog {
  constructor(private readonly hub: RunnerHub) {}

  async run(input: Arguments, call: ProjectCall): Promise<Output<typeof spec>> {
    const lines = linesOf(input);
    const { skip = 0, include_diff: withDiffs = lines !== undefined } = input;
    const request = {
      head: input.head_commit,
      path: input.path,
      text: input.text,
      ignoreCase: input.ignore_case ?? false,
      lines,
      withDiffs,
      skip,
      limit: input.limit ?? (withDiffs ? 5 : 20),
      maxBytes: Math.max(call.maxResultBytes - jsonBytes(input) - FRAME_BYTES, FRAME_BYTES),
      timeoutMs: Math.max(ANSWER_MS, Math.min(MAX_TIME_MS, Math.floor(call.waitUntil - Date.now() - ANSWER_MS))),
    };
    const history = await this.hub.call(call.project, readHistory, request, call.signal);
    const { head, commits, cutBy } = history;
    const next = skip + commits.length;
    const goesOn = cutBy !== undefined && cutBy !== 'timeout' && next <= MAX_SKIP;
    // The next page starts from the same commit, so that a new one cannot shift it.
    const pinned = { head_commit: head, start_line: history.lines?.start, end_line: history.lines?.end };
    call.report({
      inText: {
        commits: unlessEmpty(commits.map(brief)) ?? 'none',
        head_commit: undefined,
        count: undefined,
        truncated: cutBy && true,
        next_skip: undefined,
      },
    });
    return {
      head_commit: head,
      count: commits.length,
      truncated: cutBy !== undefined,
      next_skip: goesOn ? next : undefined,
      commits,
      note: notes(input, history, next).join(' ') || undefined,
      suggested_call: goesOn
        ? continuation(spec.name, { ...call.selector, ...input, ...pinned, skip: next })
        : undefined,
    };
  }
}

function linesOf({ path, text, start_line: start, end_line: end = start }: Arguments): TracedLines | undefined {
  const refuse = (message: string, next: string): never => {
    throw new DomainError('invalid_arguments', message, next);
  };
  if (end === undefined) return undefined;
  if (start === undefined) return refuse('end_line needs start_line.', 'Add it.');
  if (!path) return refuse('A line range needs a path.', 'Name the file, or page with skip.');
  if (end < start) return refuse('end_line is before start_line.', 'Swap them.');
  if (text !== undefined) return refuse('text cannot go with a line range.', 'Leave one out.');
  return { start, end };
}

function notes(input: Arguments, history: OutputOf<typeof readHistory>, next: number): string[] {
  const { head, lines, commits, cutBy, isShallow } = history;
  if (head === undefined) return ['The repository has no commits yet.'];
  if (input.start_line !== undefined && !lines) return ['None of these lines has been committed.'];
  return [
    lines !== undefined &&
      lines.start !== input.start_line &&
      `The file has uncommitted changes: in HEAD these are lines ${lines.start} to ${lines.end}.`,
    next === 0 &&
      Boolean(input.path) &&
      input.text === undefined &&
      'No commit has this path. It may be misspelt, untracked, or inside a submodule.',
    cutBy === 'timeout' && 'Partial: time ran out before the oldest commits. Narrow it with path.',
    cutBy !== undefined && next > MAX_SKIP && 'To go further back, give the last hash as head_commit, with skip 1.',
    commits.some(({ diff_truncated }) => diff_truncated) &&
      'For a whole diff, call git_diff_hunks with base_commit HASH^ and head_commit HASH.',
    cutBy === undefined && isShallow && 'The clone is shallow, so its oldest commit seems to add every file.',
  ].filter((note) => note !== false);
}

/** What a model needs of a commit. */
function brief(commit: LoggedCommit): Record<string, unknown> {
  const { short_hash, author_date, author_name, refs, files, more_files, subject, body, diff, diff_truncated } = commit;
  const listed = files && [...files, ...(more_files ? [`and ${more_files} more`] : [])].join(', ');
  return {
    hash: short_hash,
    date: author_date.slice(0, 10),
    author: author_name,
    subject: refs.length > 0 ? `(${refs.join(', ')}) ${subject}` : subject,
    files: diff === undefined || diff_truncated ? listed : undefined,
    body,
    diff,
    diff_truncated,
  };
}
