export interface DiffLine {
  kind: 'added' | 'removed' | 'context' | 'aside';
  text: string;
  before?: number;
  after?: number;
}

const HUNK = /^@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@/;
/** The file's own header already says this much. */
const KNOWN = /^(diff --git |--- |\+\+\+ |(new|deleted) file mode 100644|similarity index |rename (from|to) )/;

/** One file's unified diff as numbered lines, in runs of which each is one hunk. */
export function parseDiff(text: string): DiffLine[][] {
  let hunk: DiffLine[] = [];
  const hunks = [hunk];
  let place: { before: number; after: number } | undefined;
  for (const line of text.replace(/\n$/, '').split('\n')) {
    const start = HUNK.exec(line);
    if (start) {
      place = { before: Number(start[1]), after: Number(start[2]) };
      hunks.push((hunk = [{ kind: 'aside', text: line }]));
    } else if (!place || line.startsWith('diff --git ')) {
      place = undefined;
      if (!KNOWN.test(line)) hunk.push({ kind: 'aside', text: line });
    } else if (line.startsWith('+')) hunk.push({ kind: 'added', text: line.slice(1), after: place.after++ });
    else if (line.startsWith('-')) hunk.push({ kind: 'removed', text: line.slice(1), before: place.before++ });
    else if (line.startsWith('\\')) hunk.push({ kind: 'aside', text: line.slice(2) });
    else hunk.push({ kind: 'context', text: line.slice(1), before: place.before++, after: place.after++ });
  }
  return withoutUniformReturns(hunks.filter(({ length }) => length > 0));
}

/** A carriage return is worth showing only where some lines have it and others do not. */
function withoutUniformReturns(hunks: DiffLine[][]): DiffLine[][] {
  const all = hunks.flat();
  const ended = all.filter(({ kind }, at) => kind !== 'aside' && !all[at + 1]?.text.startsWith('No newline'));
  const isUniform = ended.every(({ text }) => text.endsWith('\r'));
  for (const line of all) if (isUniform || line.kind === 'aside') line.text = line.text.replace(/\r$/, '');
  return hunks;
}
