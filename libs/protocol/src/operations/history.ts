import { z } from 'zod';
import { defineOperation } from '../operation.js';

const Lines = z.object({ start: z.int().min(1), end: z.int().min(1) });
export type TracedLines = z.infer<typeof Lines>;

const LoggedCommit = z.object({
  hash: z.string(),
  short_hash: z.string(),
  subject: z.string(),
  author_name: z.string(),
  author_email: z.string(),
  author_date: z.string(),
  refs: z.array(z.string()),
  /** The files in which the text came or went, or the name that a followed file had then. */
  files: z.array(z.string()).optional(),
  more_files: z.int().optional(),
  body: z.string().optional(),
  diff: z.string().optional(),
  diff_truncated: z.literal(true).optional(),
});
export type LoggedCommit = z.infer<typeof LoggedCommit>;
export const LoggedCommits = z.array(LoggedCommit);

export const readHistory = defineOperation({
  name: 'git.history',
  scope: 'project',
  effect: 'read',
  input: z.object({
    /** Default: HEAD, and then `lines` count in the working file. */
    head: z.string().optional(),
    path: z.string().optional(),
    text: z.string().min(1).optional(),
    ignoreCase: z.boolean(),
    lines: Lines.optional(),
    withDiffs: z.boolean(),
    skip: z.int().min(0),
    limit: z.int().min(1).max(100),
    maxBytes: z.int().min(1).max(1_048_576),
    timeoutMs: z.int().min(1).max(120_000),
  }),
  output: z.object({
    /** Absent before the first commit. */
    head: z.string().optional(),
    /** The lines as they count in `head`. Absent if none of them is committed. */
    lines: Lines.optional(),
    commits: LoggedCommits,
    cutBy: z.enum(['limit', 'size', 'timeout']).optional(),
    /** The clone lacks older commits. */
    isShallow: z.boolean(),
  }),
});
