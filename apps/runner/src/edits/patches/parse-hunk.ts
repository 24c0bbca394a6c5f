import { type Hunk, type HunkLine, hunkLine, malformed, unsigned } from './patch.js';

const RANGES = /^@@ -(\d+)(?:,(\d+))? \+\d+(?:,(\d+))? @@/;
/** A mail's signature or the end of a code block: what follows is prose. */
const TRAILER = /^(-- $|```)/;

export function isFileHeader(lines: readonly string[], at: number): boolean {
  return ['--- ', '+++ ', '@@'].every((start, offset) => lines[at + offset]?.startsWith(start));
}

/**
 * Reads the hunk whose `@@` line is at `start`. Its counts are followed if they fit its lines, since only they can
 * tell a removed `-- x` from a header, or an empty line of context from spacing. Otherwise the lines decide.
 */
export function parseHunk(
  lines: readonly string[],
  start: number,
  underGitHeader: boolean,
): { hunk: Hunk; end: number; miscounted: boolean } {
  const [, first, olds = '1', news = '1'] = RANGES.exec(lines[start] ?? '') ?? [];
  const counted = first === undefined ? undefined : countedEnd(lines, start + 1, Number(olds), Number(news));
  const swallowsHeader = counted !== undefined && !underGitHeader && isFileHeader(lines, counted - 2);
  const fits = counted !== undefined && !swallowsHeader && signedLineAfter(lines, counted) === undefined;
  const end = fits ? counted : evidentEnd(lines, start + 1);

  const body: HunkLine[] = [];
  for (const line of lines.slice(start + 1, end)) {
    const parsed = hunkLine(line);
    if (parsed) body.push(parsed);
    else Object.assign(body.at(-1) ?? {}, { unterminated: true });
  }
  if (body.length === 0) throw malformed('invalid_hunk', lines, start, 'begins an empty hunk', 'Remove it.');
  // A hunk that has no old lines names the line before it, not its own first.
  const ownLine = body.some(({ sign }) => sign !== '+') ? 1 : 0;
  const offset = first === undefined ? undefined : Math.max(Number(first) - ownLine, 0);
  return { hunk: { lines: body, anchors: [], offset }, end, miscounted: first !== undefined && !fits };
}

function countedEnd(lines: readonly string[], start: number, olds: number, news: number): number | undefined {
  let at = start;
  for (; olds > 0 || news > 0 || lines[at]?.startsWith('\\'); at++) {
    if (lines[at]?.startsWith('\\')) continue;
    const sign = hunkLine(lines[at] ?? '@')?.sign;
    if (sign !== '+') olds--;
    if (sign !== '-') news--;
    if (sign === undefined || olds < 0 || news < 0) return undefined;
  }
  return at;
}

function evidentEnd(lines: readonly string[], start: number): number {
  let end = start;
  while (/^([ +\\-]|$)/.test(lines[end] ?? '@') && !isFileHeader(lines, end)) end++;
  // To stop at a line that merely lacks its sign would drop the changes after it in silence.
  if (signedLineAfter(lines, end) !== undefined) throw unsigned(lines, end);
  while (end > start && lines[end - 1] === '') end--;
  return end;
}

/** The next line that looks like part of a hunk, unless a header or a trailer comes first. */
function signedLineAfter(lines: readonly string[], start: number): number | undefined {
  for (let at = start; at < lines.length; at++) {
    const line = lines[at] ?? '';
    if (/^(@@|diff |commit [\da-f]{40})/.test(line) || TRAILER.test(line) || isFileHeader(lines, at)) return undefined;
    if (/^([+-]| \s*\S)/.test(line)) return at;
  }
  return undefined;
}
