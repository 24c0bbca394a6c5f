import { type FileQuery, SEARCH_MODES, type SearchQuery } from '@farhand/protocol';
import { type ToolCall, boundedText, clamped, rare } from '@farhand/tooling';
import { z } from 'zod';

/** Left for a search that ran out of time to send back what it has. */
const ANSWER_MS = 500;

/** Models send an empty string for the root as often as they leave the argument out. */
export const StartPath = z.string().max(4096).optional();

const Globs = z.array(boundedText(256)).max(32).optional();

export const Query = z.strictObject({
  pattern: z.string().min(1).max(4096).optional(),
  pattern_mode: z.enum(['regex', 'literal']).optional(),
  ignore_case: z.boolean().optional(),
  multiline: z.boolean().optional(),
  path: StartPath,
  include_globs: Globs,
  exclude_globs: Globs,
  result_mode: z.enum(SEARCH_MODES).optional(),
  context_before: clamped(0, 80).optional(),
  context_after: clamped(0, 80).optional(),
  limit: clamped(1, 200).optional(),
  include_ignored: rare(z.boolean().optional().describe('Also search what .gitignore names, and node_modules')),
  offset: rare(z.int().min(0).max(100_000).optional().describe('Results to skip')),
  timeout_secs: rare(clamped(1, 120).optional()),
});
export type Query = z.output<typeof Query>;

export function toFileQuery(query: Query, call: ToolCall): FileQuery {
  return {
    ignoreCase: query.ignore_case ?? false,
    path: query.path || '.',
    includeGlobs: query.include_globs ?? [],
    excludeGlobs: query.exclude_globs ?? [],
    includeIgnored: query.include_ignored ?? false,
    offset: query.offset ?? 0,
    limit: query.limit ?? 50,
    timeoutMs: timeAllowed(query.timeout_secs ?? 30, call),
  };
}

export function toTextQuery(query: Query, pattern: string, call: ToolCall): SearchQuery {
  return {
    ...toFileQuery(query, call),
    pattern,
    literal: query.pattern_mode === 'literal',
    multiline: query.multiline,
    mode: query.result_mode ?? 'matches',
    before: query.context_before ?? 0,
    after: query.context_after ?? 0,
  };
}

/** For the session's ledger. */
export function subjectOf({ pattern, include_globs, path }: Query): string {
  return pattern ?? include_globs?.join(' ') ?? path ?? '.';
}

/** The query that finds files by name, if this one's pattern reads as a glob, which is how other tools take one. */
export function asGlobQuery({ pattern = '', ...query }: Query): Query | undefined {
  const isGlob = /^[\w./{},*@-]{2,256}$/.test(pattern) && /^\*|\*\*|\/\*\./.test(pattern);
  if (!isGlob || query.pattern_mode !== undefined || query.include_globs) return undefined;
  return { path: query.path, include_globs: [pattern], exclude_globs: query.exclude_globs, limit: query.limit };
}

export function timeAllowed(seconds: number, call: ToolCall): number {
  return Math.max(ANSWER_MS, Math.min(seconds * 1000, Math.floor(call.waitUntil - Date.now() - ANSWER_MS)));
}
