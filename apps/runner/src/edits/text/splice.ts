import { diffArrays } from 'diff';
import { characterStart } from '../../files/encoding.js';
import { endingOf, soleEnding, splitLines, withEnding, withLf, withoutEnding } from './lines.js';
import type { TextFile } from './text-file.js';

/** Beyond this many differing lines, telling which ones stayed would hold up other calls. */
const MAX_ALIGNED_EDITS = 400;

/** New units for a stretch of a file's view. */
export interface Splice {
  start: number;
  end: number;
  units: string;
  /** The caller has shown that it knows the file's line endings, so its own are not adapted. */
  verbatim?: boolean;
  /** It removes a last line that had no ending, so whichever line is last afterwards gives up its own. */
  unterminated?: boolean;
}

/** The file after splices that are in order and do not overlap. */
export function applySplices(file: TextFile, splices: readonly Splice[]): Buffer {
  const parts: string[] = [];
  let done = 0;
  let fresh = '';
  for (const splice of splices) {
    const { start, end, units } = splice.verbatim ? splice : narrow(file, splice);
    parts.push(file.raw(done, start), splice.verbatim ? units : withLocalEndings(file, { start, end, units }));
    fresh += units;
    done = end;
  }
  file.admit(fresh);
  const result = parts.join('') + file.raw(done);
  return file.bytesWith(splices.at(-1)?.unterminated ? withoutEnding(result) : result);
}

/** Leaves out what the old and new text share at either end, so that those bytes are not written at all. */
function narrow({ view, encoding }: TextFile, { start, end, units }: Splice): Splice {
  const most = Math.min(end - start, units.length);
  let head = 0;
  while (head < most && view[start + head] === units[head]) head++;
  head = characterStart(units, head, encoding);
  let tail = 0;
  const kept = (): number => units.length - tail - 1;
  while (tail < most - head && view[end - tail - 1] === units[kept()] && !units.startsWith('\r\n', kept() - 1)) tail++;
  return { start: start + head, end: end - tail, units: units.slice(head, units.length - tail) };
}

/** Lines that stay keep their ending, and new ones take that of the line they replace or follow. */
export function withLocalEndings(file: TextFile, { start, end, units }: Splice): string {
  if (!units.includes('\n')) return units;
  if (file.endsLinesInCr) return withEnding(units, '\r');
  const old = file.raw(start, end);
  if (!old.includes('\n')) return withEnding(units, file.endingNear(file.view[start - 1] === '\n' ? start - 1 : start));
  const sole = soleEnding(old);
  if (sole !== undefined) return withEnding(units, sole);

  const [oldLines, newLines] = [splitLines(old), splitLines(units)];
  const runs = diffArrays(oldLines.map(withLf), newLines, { maxEditLength: MAX_ALIGNED_EDITS }) ?? [
    { removed: true, added: false, value: oldLines },
    { removed: false, added: true, value: newLines },
  ];
  let result = '';
  let next = 0;
  let replaced: string[] = [];
  let ending = file.endingNear(start);
  for (const { added, removed, value } of runs) {
    if (added) {
      for (const [index, line] of value.entries()) {
        ending = endingOf(replaced[index] ?? '') || ending;
        result += withEnding(line, ending);
      }
      continue;
    }
    const lines = oldLines.slice(next, (next += value.length));
    replaced = removed ? lines : [];
    if (!removed) result += lines.join('');
    ending = endingOf(lines.at(-1) ?? '') || ending;
  }
  return result;
}
