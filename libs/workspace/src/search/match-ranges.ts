export interface MatchedLines {
  path: string;
  line: number;
  end_line?: number;
}

export interface LineRange {
  path: string;
  start_line: number;
  limit: number;
}

/** The first of every list, then the second of each, and so on, so that no query takes all the places. */
export function takeInTurn<Item>(lists: Item[][], count: number): Item[] {
  return lists
    .flatMap((list) => list.map((item, rank) => ({ item, rank })))
    .sort((a, b) => a.rank - b.rank)
    .slice(0, count)
    .map(({ item }) => item);
}

/** The lines around the matches, each line once. Files come in the order of their first match. */
export function rangesAround(matches: MatchedLines[], before: number, after: number): LineRange[] {
  const paths = matches.map(({ path }) => path);
  const inOrder = matches.toSorted((a, b) => paths.indexOf(a.path) - paths.indexOf(b.path) || a.line - b.line);
  const ranges: LineRange[] = [];
  for (const { path, line, end_line = line } of inOrder) {
    const [start, end] = [Math.max(1, line - before), end_line + after + 1];
    const last = ranges.at(-1);
    if (last?.path === path && start <= last.start_line + last.limit)
      last.limit = Math.max(last.limit, end - last.start_line);
    else ranges.push({ path, start_line: start, limit: end - start });
  }
  return ranges;
}
