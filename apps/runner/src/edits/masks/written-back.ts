import type { MaskedLine } from '../../masking/masked-lines.js';
import { MASK } from '../../masking/sighting.js';

/** With this much beside its masks, a line is unlikely to turn up inside another by chance. */
const TELLING_LENGTH = 8;

function countMasks(text: string): number {
  return text.split(MASK).length - 1;
}

/** The lines with a mask that `after` has more of than `before`, trimmed. */
export function gainedLines(before: string, after: string): string[] {
  const withMask = (text: string): string[] =>
    text.includes(MASK) ? text.split('\n').flatMap((line) => (line.includes(MASK) ? line.trim() : [])) : [];
  const had = tally(withMask(before));
  return [...tally(withMask(after))].flatMap(([line, times]) => (times > (had.get(line) ?? 0) ? line : []));
}

/** The first line whose secret a rewrite lost, where the rewrite also gained a mask. */
export function lineLostToMask(before: string, lines: MaskedLine[], after: string): MaskedLine | undefined {
  if (countMasks(after) <= countMasks(before)) return undefined;
  const values = new Set(lines.flatMap(({ secrets }) => secrets.map(({ value }) => value)));
  const lost = new Set([...values].filter((value) => after.split(value).length < before.split(value).length));
  const touched = lines.filter(({ secrets }) => secrets.some(({ value }) => lost.has(value)));
  return touched.find(({ shown }) => after.includes(shown.trim())) ?? touched[0];
}

/** The first of a file's lines that is among the written ones as it was shown. `isNamed` says the writer had that file in mind. */
export function lineCopied(lines: MaskedLine[], written: string[], isNamed: boolean): MaskedLine | undefined {
  const whole = new Set(written);
  return lines.find(({ shown }) => {
    const line = shown.trim();
    const beside = besideMasks(line).length;
    if (whole.has(line)) return isNamed || beside > 0;
    return beside >= TELLING_LENGTH && written.some((text) => text.includes(line));
  });
}

export function besideMasks(line: string): string {
  return line.replaceAll(MASK, '').trim();
}

function tally(lines: string[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const line of lines) counts.set(line, (counts.get(line) ?? 0) + 1);
  return counts;
}
