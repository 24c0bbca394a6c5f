import type { TracedLines } from '@farhand/protocol';

const HUNK = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/gm;

/**
 * Where lines of a working file stood in its last commit, given their diff without context. Changed lines stand for
 * those that they replaced, so a range that was only added has no place.
 */
export function committedLines(lines: TracedLines, diff: string): TracedLines | undefined {
  let { start, end } = lines;
  for (const [, oldAt, removed = '1', newAt, added = '1'] of diff.matchAll(HUNK)) {
    // A side with no lines is numbered by the line before it.
    const [oldFirst, newFirst] = [Number(oldAt) + Number(removed === '0'), Number(newAt) + Number(added === '0')];
    const [oldNext, newNext] = [oldFirst + Number(removed), newFirst + Number(added)];
    if (lines.start >= newFirst) start = lines.start >= newNext ? lines.start - newNext + oldNext : oldFirst;
    if (lines.end >= newFirst) end = lines.end >= newNext ? lines.end - newNext + oldNext : oldNext - 1;
  }
  return start <= end ? { start, end } : undefined;
}
