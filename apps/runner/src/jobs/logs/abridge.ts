import { fairShare, jsonBytes } from '@farhand/protocol';
import { shorten } from './clean-text.js';

export interface LogLine {
  number: number;
  text: string;
}

export const ERROR_WORDS = /(?:error|exception)\b|\b(?:fail(?:ed|ure)?|fatal|panic(?:ked)?|traceback|not ok)\b/i;

const MIN_FOLDED_RUN = 8;
const KEPT_AT_RUN_ENDS = 2;
const MIN_LINE_BYTES = 400;
/** The most that the note of a gap costs. */
const GAP_BYTES = 50;
const HEAD_SHARE = 0.2;
const ERROR_SHARE = 0.35;

/**
 * Fits lines, in order but not always adjacent, into a size as JSON. Runs of near-identical lines go first. If that
 * is not enough, the head, the earliest errors and the tail stay. Each gap names its lines.
 */
export function abridge(lines: LogLine[], maxBytes: number): string {
  const folded = fold(lines);
  const lineBytes = Math.max(Math.min(MIN_LINE_BYTES, maxBytes / 4), longestLine(folded, maxBytes));
  const kept = select(
    folded.map(({ number, text }) => ({ number, text: shorten(text, lineBytes) })),
    maxBytes,
  );
  let expected = lines[0]?.number ?? 1;
  return kept
    .map(({ number, text }) => {
      const gap = number > expected ? gapNote(expected, number - 1) : '';
      expected = number + 1;
      return gap + text;
    })
    .join('\n');
}

function gapNote(first: number, last: number): string {
  return `[… ${first === last ? `line ${first}` : `lines ${first}-${last}`} omitted]\n`;
}

/** The size to which the longest lines must be cut for all of them to fit. */
function longestLine(lines: LogLine[], maxBytes: number): number {
  const gaps = lines.filter(({ number }, at) => lines[at - 1]?.number !== number - 1).length;
  const sizes = lines.map(({ text }) => jsonBytes(text));
  // `select` allows for a gap at each place where it starts to take lines.
  return fairShare(sizes, maxBytes - (gaps + 2) * GAP_BYTES);
}

function fold(lines: LogLine[]): LogLine[] {
  const runs: LogLine[][] = [];
  let runShape: string | undefined;
  for (const line of lines) {
    const shape = line.text.replace(/\b[\da-f]{7,64}\b|\d+/g, '0').replace(/\s+/g, ' ');
    if (shape === runShape) runs.at(-1)?.push(line);
    else runs.push([line]);
    runShape = shape;
  }
  return runs.flatMap((run) =>
    run.length < MIN_FOLDED_RUN ? run : [...run.slice(0, KEPT_AT_RUN_ENDS), ...run.slice(-KEPT_AT_RUN_ENDS)],
  );
}

function select(lines: LogLine[], maxBytes: number): LogLine[] {
  const kept = new Set<LogLine>();
  let spent = 0;
  // As JSON, a line's two quotes weigh what its newline will.
  const take = (candidates: LogLine[], allowance: number): void => {
    const limit = Math.min(maxBytes, spent + allowance);
    let previous: LogLine | undefined;
    for (const line of candidates) {
      const adjacent = previous !== undefined && Math.abs(line.number - previous.number) === 1;
      previous = line;
      if (kept.has(line)) continue;
      const cost = jsonBytes(line.text) + (adjacent ? 0 : GAP_BYTES);
      if (spent + cost > limit) return;
      spent += cost;
      kept.add(line);
    }
  };
  take(lines.slice(-1), maxBytes);
  take(lines, maxBytes * HEAD_SHARE);
  take(
    lines.filter(({ text }) => ERROR_WORDS.test(text)),
    maxBytes * ERROR_SHARE,
  );
  take(lines.toReversed(), maxBytes);
  return lines.filter((line) => kept.has(line));
}
