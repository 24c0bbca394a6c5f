import { diffLines } from 'diff';
import { testLinesIn } from './inline-tests.js';
import type { Run } from './run.js';
import type { Changed } from './scope.js';

const DIFF_PATIENCE_MS = 200;

/** For each file, as `a.js:3-5,9`, the lines that changed and that none of these runs ran. */
export function unrunChanges(changes: Changed[], runs: Run[]): string[] {
  return changes.flatMap(({ path, before = '', after = '' }) => {
    const measures = runs.flatMap(({ unrun }) => (unrun?.[path] ? [new Set(unrun[path])] : []));
    if (measures.length === 0 || measures.some(({ size }) => size === 0)) return [];
    const tests = testLinesIn(path, after);
    const lines = addedLines(before, after).filter(
      (line) => !tests.has(line) && measures.every((unrun) => unrun.has(line)),
    );
    return lines.length > 0 ? `${path}:${asRanges(lines)}` : [];
  });
}

function addedLines(before: string, after: string): number[] {
  let next = 1;
  const parts = diffLines(before, after, { ignoreWhitespace: true, timeout: DIFF_PATIENCE_MS }) ?? [];
  return parts.flatMap(({ added, removed, count }) => {
    const first = next;
    if (!removed) next += count;
    return added ? Array.from({ length: count }, (_, at) => first + at) : [];
  });
}

function asRanges(lines: number[]): string {
  const starts = lines.filter((line, at) => lines[at - 1] !== line - 1);
  const ends = lines.filter((line, at) => lines[at + 1] !== line + 1);
  return starts.map((start, at) => (ends[at] === start ? start : `${start}-${ends[at] ?? ''}`)).join(',');
}
