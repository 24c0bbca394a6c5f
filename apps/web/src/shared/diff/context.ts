import type { DiffLine } from './parse-diff.js';

/** How many lines one click shows. */
export const STEP = 40;
/** Git ends a hunk with this many unchanged lines, unless the file ends first. */
const CONTEXT_LINES = 3;

/** A hunk with the lines that were asked for above it. The last block has only what follows the last hunk. */
export interface Block {
  lines: DiffLine[];
  /** More lines can be shown here. */
  hasGap: boolean;
}

/** `content` is the file after the change, and `opened` has how many more lines each block shows. */
export function withContext(hunks: DiffLine[][], content: string[] | undefined, opened: number[]): Block[] {
  let next = { before: 1, after: 1 };
  const unchanged = (from: number, to: number): DiffLine[] =>
    (content ?? [])
      .slice(from - 1, to - 1)
      .map((text, at) => ({ kind: 'context', text, after: from + at, before: from + at + next.before - next.after }));

  const blocks = hunks.map((hunk, at): Block => {
    const start = hunk.find(({ after }) => after !== undefined)?.after;
    if (start === undefined) return { lines: hunk, hasGap: false };
    const from = Math.max(next.after, start - (opened[at] ?? 0));
    const [heading, ...own] = hunk;
    const hasGap = from > next.after;
    const lines = [...(heading && !opened[at] ? [heading] : []), ...unchanged(from, start), ...own];
    const last = (side: 'before' | 'after'): number =>
      (hunk.findLast((line) => line[side] !== undefined)?.[side] ?? 0) + 1;
    next = { before: last('before'), after: last('after') };
    return { lines, hasGap };
  });
  const ending = hunks.at(-1)?.slice(-CONTEXT_LINES) ?? [];
  const to = next.after + (opened[hunks.length] ?? 0);
  const hasGap = content
    ? to <= content.length && next.after > 1
    : ending.length > 0 && ending.every(({ kind }) => kind === 'context');
  return [...blocks, { lines: unchanged(next.after, to), hasGap }];
}

/** Each removed line beside the one that took its place. */
export function inPairs(lines: DiffLine[]): [DiffLine | undefined, DiffLine | undefined][] {
  const pairs: [DiffLine | undefined, DiffLine | undefined][] = [];
  let unpaired = 0;
  for (const line of lines) {
    if (line.kind === 'removed') pairs.push([line, undefined]);
    else if (line.kind === 'added') (pairs[unpaired++] ??= [undefined, undefined])[1] = line;
    else unpaired = pairs.push([line, line]);
  }
  return pairs;
}
