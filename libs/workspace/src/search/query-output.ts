import { type SearchFindings, type SearchHit, type Skipped, jsonBytes, plural } from '@farhand/protocol';
import { z } from 'zod';
import type { Query } from './query.js';

export const QueryOutput = z.object({
  matches: z.array(z.object({ path: z.string(), line: z.int(), preview: z.string() })).optional(),
  /** Each file's name, then its lines as grep prints them: `12:` for a match and `13-` for context. */
  context: z.string().optional(),
  files: z.array(z.object({ path: z.string(), match_count: z.int().optional() })).optional(),
  total_files: z.int().optional(),
  total_matches: z.int().optional(),
  truncated: z.literal(true).optional(),
  truncation_reason: z.enum(['limit', 'size', 'timeout']).optional(),
  next_offset: z.int().optional(),
  note: z.string().optional(),
});
export type QueryOutput = z.infer<typeof QueryOutput>;

/** As many of the hits as fit in `maxBytes`, and always one, so that paging moves on. */
export function fitFindings(query: Query, findings: SearchFindings, maxBytes: number): QueryOutput {
  const fits = (output: QueryOutput): boolean => jsonBytes(output) <= maxBytes;
  const whole = present(query, findings);
  if (fits(whole) || findings.hits.length === 0) return whole;

  const cutBy = findings.cutBy === 'timeout' ? 'timeout' : 'size';
  const firstHits = (count: number): QueryOutput =>
    present(query, {
      ...findings,
      hits: findings.hits.slice(0, count),
      cutBy: count < findings.hits.length ? cutBy : findings.cutBy,
    });
  let [most, tooMany] = [1, findings.hits.length];
  while (tooMany - most > 1) {
    const middle = (most + tooMany) >> 1;
    if (fits(firstHits(middle))) most = middle;
    else tooMany = middle;
  }
  const output = firstHits(most);
  if (fits(output) || output.context === undefined) return output;
  return { ...output, context: undefined, note: 'The context does not fit. Ask for less of it, or use read_files.' };
}

export function present(query: Query, findings: SearchFindings): QueryOutput {
  const { hits, cutBy, totals } = findings;
  const listed =
    (query.result_mode ?? 'matches') === 'matches'
      ? {
          matches: hits.flatMap(({ path, match }) => (match ? [{ path, line: match.line, preview: match.text }] : [])),
          context: hits.some((hit) => hit.context?.length) ? excerpts(hits) : undefined,
        }
      : { files: hits.map(({ path, count }) => ({ path, match_count: count })) };
  return {
    ...listed,
    total_files: totals?.files,
    total_matches: totals?.lines,
    ...(cutBy && { truncated: true, truncation_reason: cutBy }),
    // After a timeout the hits are not the first ones in order, so no offset follows on from them.
    next_offset: cutBy && cutBy !== 'timeout' ? (query.offset ?? 0) + hits.length : undefined,
    note: notes(query, findings).join(' ') || undefined,
  };
}

function excerpts(hits: SearchHit[]): string {
  const printed: string[] = [];
  let previous = { path: '', line: 0 };
  for (const { path, match, context = [] } of hits) {
    if (!match) continue;
    if (path !== previous.path) printed.push(...(printed.length > 0 ? [''] : []), quoted(path));
    for (const { line, text } of [...context, match].sort((a, b) => a.line - b.line)) {
      if (path === previous.path && line > previous.line + 1) printed.push('--');
      printed.push(`${line}${line === match.line ? ':' : '-'}${text}`);
      previous = { path, line };
    }
  }
  return printed.join('\n');
}

function notes(
  { pattern }: Query,
  { hits, cutBy, ignored, unreadable, binaryMatch, globsMatchNoFile }: SearchFindings,
): string[] {
  if (cutBy === 'timeout') return ['Partial: time ran out. Narrow the search with path or include_globs.'];
  // A search that stopped early has not met everything that it would skip.
  if (cutBy) return [];
  return [
    binaryMatch && 'The file matches, but it is binary, so its lines are not shown.',
    globsMatchNoFile && "No searched file fits include_globs, which start at the project's root.",
    hits.length === 0 && /[\u00a0-\u024f]/.test(pattern) && 'In a file saved as Latin-1, only ASCII text can match.',
    unreadable.count > 0 && `Incomplete: could not search ${listSkipped(unreadable)}.`,
    ignored.count > 0 &&
      (hits.length === 0
        ? `Ignored, so not searched: ${listSkipped(ignored)}. include_ignored searches them.`
        : `Skipped ${plural(ignored.count, 'ignored path')}.`),
  ].filter((note) => note !== false);
}

export function listSkipped({ count, examples }: Skipped): string {
  const others = count - examples.length;
  return examples.map(quoted).join(', ') + (others > 0 ? ` and ${others} more` : '');
}

/** A name with a line break in it must not pass for two lines. */
function quoted(path: string): string {
  return /\p{Cc}/u.test(path) ? JSON.stringify(path) : path;
}
