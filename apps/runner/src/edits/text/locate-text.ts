import type { LineRange, TextEdit } from '@farhand/protocol';
import { withEnding, withLf } from './lines.js';
import { occurrences } from './occurrences.js';
import { SHOWN_CANDIDATES, notFound, refusal } from './refusals.js';
import type { Splice } from './splice.js';
import type { TextFile } from './text-file.js';

/** The most places that one edit changes, and so the most that are worth keeping while counting. */
const MAX_MATCHES = 100_000;

type Candidate = LineRange & { column?: number; occurrence?: number };

/** The splices of an edit that names its place by text. `label` names the edit in errors. */
export async function locateText(file: TextFile, edit: TextEdit, label: string): Promise<Splice[]> {
  const given = file.encoding.encode(edit.find);
  const needle = file.endsLinesInCr ? withEnding(given, '\r') : withLf(given);
  const units = file.encoding.encode(edit.text);
  const starts = await choose(file, needle, edit, label);
  return starts.map((start) => {
    const end = start + needle.length;
    // A caller who spells out CRLF either knows the file's endings or has added its own throughout.
    const verbatim = given !== needle && file.raw(start, end) === given;
    return {
      start: edit.kind === 'insert_after' ? end : start,
      end: edit.kind === 'insert_before' ? start : end,
      units: given === needle || verbatim ? units : withLf(units),
      verbatim,
    };
  });
}

async function choose(file: TextFile, needle: string, edit: TextEdit, label: string): Promise<number[]> {
  const { count, occurrence, scope } = edit;
  const [from, to] = scope ? [file.lineStart(scope.start_line), file.lineStart(scope.end_line + 1)] : [0, Infinity];
  const inScope = (start: number): boolean => start >= from && start + needle.length <= to;
  const ranges = (starts: number[]): { candidate_ranges: LineRange[] } => ({
    candidate_ranges: candidates(file, needle, starts.slice(0, SHOWN_CANDIDATES)),
  });

  // "aa" is ambiguous in "aaa", yet it can be replaced there only once.
  const overlapping = count === undefined && occurrence === undefined;
  const first: number[] = [];
  const scoped: number[] = [];
  let [total, free, picked] = [0, 0, -1];
  for (const start of occurrences(file.view, needle)) {
    if (start < free) continue;
    if (!overlapping) free = start + needle.length;
    if (++total === occurrence) picked = start;
    if (first.length < SHOWN_CANDIDATES) first.push(start);
    if (inScope(start) && scoped.push(start) > MAX_MATCHES && occurrence === undefined) break;
    if (picked >= 0) break;
  }
  const times = scoped.length > MAX_MATCHES ? `over ${MAX_MATCHES} times` : `${scoped.length} times`;

  if (total === 0) {
    const lines = file.decodedLines();
    const sought = withLf(edit.find).split('\n');
    if (!file.lacksFinalNewline && sought.length > 1 && sought.at(-1) === '') sought.pop();
    const message = `${label}: the text is not in the file.${alreadyMade(file, edit)}`;
    throw await notFound('match_not_found', message, { lines, sought, partial: true });
  }
  if (occurrence !== undefined) {
    if (picked < 0) {
      const message = `${label}: there is no occurrence ${occurrence}, only ${total}.`;
      throw refusal('occurrence_out_of_range', message, 'Choose among candidate_ranges.', ranges(first));
    }
    if (inScope(picked)) return [picked];
    const message = `${label}: occurrence ${occurrence}, counted from the top of the file, is outside line_scope.`;
    throw refusal('occurrence_outside_line_scope', message, 'Give just one of the two.', ranges([picked]));
  }
  if (scoped.length === 0) {
    const message = `${label}: the text is in the file, but not within line_scope.`;
    throw refusal('match_not_found', message, 'Choose among candidate_ranges.', ranges(first));
  }
  if (count === undefined && scoped.length > 1) {
    const next = 'Include more of the text around it, or set occurrence or expected_match_count.';
    throw refusal('multiple_matches', `${label}: the text occurs ${times}.`, next, ranges(scoped));
  }
  if (scoped.length > MAX_MATCHES) throw refusal('too_large', `${label}: the text occurs ${times}.`, 'Use a command.');
  if (typeof count === 'number' && scoped.length !== count) {
    const message = `${label}: the text occurs ${scoped.length === 1 ? 'once' : times}, not ${count}.`;
    throw refusal('match_count_mismatch', message, 'Check the matches, then correct the count.', ranges(scoped));
  }
  return scoped;
}

/** A caller that missed the result of an edit sends it again. */
function alreadyMade(file: TextFile, { kind, text }: TextEdit): string {
  if (kind !== 'replace' || text.trim() === '') return '';
  const [start, another] = occurrences(file.view, withLf(file.encoding.encode(text)));
  if (start === undefined || another !== undefined) return '';
  return ` The new text is, at line ${file.rangeOf(start, start + 1).start_line}, so the edit may be made already.`;
}

/** Where two matches share their lines, each also gets its column, and the `occurrence` that picks it if one does. */
function candidates(file: TextFile, needle: string, starts: number[]): Candidate[] {
  const rangeAt = (start: number): LineRange => file.rangeOf(start, start + needle.length);
  if (new Set(starts.map((start) => JSON.stringify(rangeAt(start)))).size === starts.length) return starts.map(rangeAt);
  const numbers = new Map<number, number>();
  let [total, free] = [0, 0];
  for (const start of occurrences(file.view, needle)) {
    if (start > (starts.at(-1) ?? 0)) break;
    if (start < free) continue;
    free = start + needle.length;
    total++;
    if (starts.includes(start)) numbers.set(start, total);
  }
  return starts.map((start) => {
    const range = rangeAt(start);
    const before = file.encoding.decode(file.view.slice(file.lineStart(range.start_line), start));
    return { ...range, column: before.length + 1, occurrence: numbers.get(start) };
  });
}
