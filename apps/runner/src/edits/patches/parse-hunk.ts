import { type Hunk, type HunkLine, hunkLine, malformed, unsigned } from './patch.js';

const RANGES = /^@@ -(\d+)(?:,(\d+))? \+\d+(?:,(\d+))? @@/;
const SIGNED = /^([+-]| \s*\S)/;

/** What surrounds a hunk, which decides what can end it. */
interface Setting {
  underGitHeader: boolean;
  /** The diff stands in a Markdown code block. */
  fenced: boolean;
}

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
  { underGitHeader, fenced }: Setting,
): { hunk: Hunk; end: number; miscounted: boolean } {
  const [, first, olds = '1', news = '1'] = RANGES.exec(lines[start] ?? '') ?? [];
  const counted = first === undefined ? undefined : countedEnd(lines, start + 1, Number(olds), Number(news));
  const swallowsHeader = counted !== undefined && !underGitHeader && isFileHeader(lines, counted - 2);
  const fits = counted !== undefined && !swallowsHeader && !hunkGoesOn(lines, counted, fenced);
  const end = fits ? counted : evidentEnd(lines, start + 1, fenced);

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

function evidentEnd(lines: readonly string[], start: number, fenced: boolean): number {
  let end = start;
  while (/^([ +\\-]|$)/.test(lines[end] ?? '@') && !isFileHeader(lines, end)) end++;
  // To stop at a line that merely lacks its sign would drop the changes after it in silence.
  if (hunkGoesOn(lines, end, fenced)) throw unsigned(lines, end);
  while (end > start && lines[end - 1] === '') end--;
  return end;
}

/** Whether something like a line of a hunk comes before the next header, or before the prose that follows a diff. */
function hunkGoesOn(lines: readonly string[], start: number, fenced: boolean): boolean {
  for (let at = start; at < lines.length; at++) {
    const line = lines[at] ?? '';
    const isMailSignature = line === '-- ' && /^\w/.test(lines[at + 1] ?? '');
    if (isMailSignature || (fenced && line.startsWith('```'))) return false;
    if (/^(@@|diff -|commit [\da-f]{40})/.test(line) || isFileHeader(lines, at)) return false;
    if (SIGNED.test(line)) return true;
  }
  return false;
}
