import { DomainError, type SearchFindings, type SearchHit, type Skipped, jsonBytes, plural } from '@farhand/protocol';
import { z } from 'zod';
import { excerpts, linesOf, quoted, runsOn } from './excerpts.js';
import { type Query, asGlobQuery } from './query.js';

const Match = z.object({
  path: z.string(),
  line: z.int(),
  /** Of a match that spans lines. */
  end_line: z.int().optional(),
  preview: z.string(),
  /** The preview is not the whole of its lines. */
  cut: z.literal(true).optional(),
});

export const QueryOutput = z.object({
  matches: z.array(Match).optional(),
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

/** One query of a batch, which fails by itself. */
export const QueryItem = z.object({
  index: z.int(),
  output: QueryOutput.optional(),
  reason_code: z.string().optional(),
  error: z.string().optional(),
});

export function asItem(result: QueryOutput | DomainError, index: number): z.infer<typeof QueryItem> {
  return result instanceof DomainError
    ? { index, reason_code: result.kind, error: result.explanation }
    : { index, output: result };
}

export const GLOB_ADVICE = 'To find files by name, give the glob in include_globs, with no pattern.';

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
  const readsText = query.pattern !== undefined;
  const listed =
    readsText && (query.result_mode ?? 'matches') === 'matches'
      ? {
          matches: hits.map(toMatch),
          context: hits.some((hit) => hit.context?.length) ? excerpts(hits, true) : undefined,
        }
      : { files: hits.map(({ path, count }) => ({ path, match_count: count })) };
  return {
    ...listed,
    total_files: readsText || cutBy || query.result_mode === 'count' ? totals?.files : undefined,
    total_matches: readsText ? totals?.lines : undefined,
    ...(cutBy && { truncated: true, truncation_reason: cutBy }),
    // After a timeout the hits are not the first ones in order, so no offset follows on from them.
    next_offset: cutBy && cutBy !== 'timeout' ? (query.offset ?? 0) + hits.length : undefined,
    note: notes(query, findings).join(' ') || undefined,
  };
}

function toMatch(hit: SearchHit): z.infer<typeof Match> {
  const lines = linesOf(hit);
  return {
    path: hit.path,
    line: hit.match?.line ?? 0,
    end_line: hit.rest?.endLine,
    preview: lines.map(({ text }) => text).join('\n'),
    cut: runsOn(hit) || lines.some(({ cut }) => cut) || undefined,
  };
}

/** An output as the text profile shows it: each line once, exactly as it is in its file, under the file's name. */
export function asText(output: QueryOutput, { hits, ignored }: SearchFindings): Record<string, unknown> {
  // Nearly every search skips something, and a model need not be told so each time.
  const note = output.note === countIgnored(ignored) ? undefined : output.note;
  const { matches, context, files, ...rest } = { ...output, note };
  if (matches?.length) return { matches: context ?? excerpts(hits.slice(0, matches.length), false), ...rest };
  if (!files?.length) return { [matches ? 'matches' : 'files']: 'none', ...rest };
  return { files: files[0]?.match_count === undefined ? files.map(({ path }) => path) : files, ...rest };
}

function notes(
  query: Query,
  { hits, cutBy, ignored, unreadable, binaryMatch, globsMatchNoFile }: SearchFindings,
): string[] {
  if (cutBy === 'timeout') return ['Partial: time ran out. Narrow the search with path or include_globs.'];
  // A search that stopped early has not met everything that it would skip.
  if (cutBy) return [];
  const { pattern = '' } = query;
  return [
    hits.length === 0 && asGlobQuery(query) !== undefined && GLOB_ADVICE,
    binaryMatch && 'The file matches, but it is binary, so its lines are not shown.',
    globsMatchNoFile && "No searched file fits include_globs, which start at the project's root.",
    hits.length === 0 && /[\u00a0-\u024f]/.test(pattern) && 'In a file saved as Latin-1, only ASCII text can match.',
    unreadable.count > 0 && `Incomplete: could not search ${listSkipped(unreadable)}.`,
    ignored.count > 0 &&
      (hits.length === 0
        ? `Ignored, so not searched: ${listSkipped(ignored)}. include_ignored searches them.`
        : countIgnored(ignored)),
  ].filter((note) => note !== false);
}

function countIgnored({ count }: Skipped): string {
  return `Skipped ${plural(count, 'ignored path')}.`;
}

export function listSkipped({ count, examples }: Skipped): string {
  const others = count - examples.length;
  return examples.map(quoted).join(', ') + (others > 0 ? ` and ${others} more` : '');
}
