import { clip, jsonBytes, oneLine } from '@farhand/protocol';
import { diffArrays } from 'diff';

const WRAPPER = /^- generic(?: \[active\])?(?: \[ref=\w+\])?:?$/;
const MAX_LINE_LENGTH = 1000;
const MAX_ENTRY_LENGTH = 400;
const MAX_CHANGED_LINES = 100;

/** A tree's lines without the nameless boxes that only lay a page out, which are most of a real page's. */
export function compactTree(tree: string): string[] {
  const above: { indent: number; isKept: boolean }[] = [];
  return tree.split('\n').flatMap((line) => {
    const node = line.trimStart();
    const indent = line.length - node.length;
    while ((above.at(-1)?.indent ?? -1) >= indent) above.pop();
    const depth = above.filter(({ isKept }) => isKept).length;
    const isKept = node !== '' && !WRAPPER.test(node);
    above.push({ indent, isKept });
    // On a box with no role, the pointer is the only sign that it can be clicked.
    const plain = node.startsWith('- generic') ? node : node.replace(' [cursor=pointer]', '');
    return isKept ? ' '.repeat(depth) + clip(plain, MAX_LINE_LENGTH) : [];
  });
}

/** The lines that went and came, or nothing if the whole tree would be about as short. */
export function changesBetween(before: string[], after: string[]): string | undefined {
  const parts = diffArrays(before, after, { maxEditLength: MAX_CHANGED_LINES });
  const changes = parts
    ?.flatMap(({ added, removed, value }) =>
      added || removed ? value.map((line) => line.replace(/^ *(?:- )?/, added ? '+ ' : '- ')) : [],
    )
    .join('\n');
  return changes !== undefined && changes.length <= after.join('\n').length / 2 ? changes : undefined;
}

export function linesWithin(
  lines: string[],
  startLine: number,
  maxBytes: number,
): { snapshot: string; nextLine?: number } {
  let [end, room] = [startLine - 1, maxBytes];
  while (end < lines.length && (room -= jsonBytes(lines[end])) >= 0) end++;
  return { snapshot: lines.slice(startLine - 1, end).join('\n'), nextLine: end < lines.length ? end + 1 : undefined };
}

/** Each entry once, with its count, and the latest of them if they do not all fit. */
export function entriesWithin(entries: string[], maxBytes: number): string[] {
  const counts = new Map<string, number>();
  for (const entry of entries.map((text) => clip(oneLine(text), MAX_ENTRY_LENGTH)))
    counts.set(entry, (counts.get(entry) ?? 0) + 1);
  const lines = [...counts].map(([entry, count]) => (count > 1 ? `${entry} (×${count})` : entry));
  let [start, room] = [lines.length, maxBytes];
  while (start > 0 && (room -= jsonBytes(lines[start - 1])) >= 0) start--;
  return [...(start > 0 ? [`(${start} earlier left out)`] : []), ...lines.slice(start)];
}
