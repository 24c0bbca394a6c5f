import { createHash } from 'node:crypto';
import { UTF8, encodingOf } from '../../files/encoding.js';
import { withoutEnding } from '../text/lines.js';
import { TextFile } from '../text/text-file.js';
import { type FilePatch, type HunkLine, bodyOf, endsInCrlf, oldSide } from './patch.js';
import { type Placed, type Rules, placeHunks } from './place-hunks.js';

/** A file's bytes after its hunks. Lines of context are copied from the file, never from the patch. */
export async function patchText(path: string, bytes: Buffer, patch: FilePatch, rules: Rules): Promise<Buffer> {
  // Git shows a BOM as part of the first line, whereas a read hides it.
  const showsBom = patch.hunks.some((hunk) => oldSide(hunk)[0]?.text.startsWith('\ufeff'));
  const file = new TextFile(path, bytes, showsBom && encodingOf(bytes)?.name === 'utf-8' ? UTF8 : undefined);
  const placed = await placeHunks(path, file.decodedLines(), patch.hunks, rules);
  const madeFromThis = isBlob(bytes, patch.blob);
  file.admit(file.encoding.encode(patch.hunks.flatMap(({ lines }) => lines.filter(isAdded).map(bodyOf)).join('')));

  // While the text is put together every line has an ending. The last one's is taken off afterwards, if need be.
  const borrowed = !file.lacksFinalNewline ? '' : file.units.endsWith('\r') ? '\r\n' : file.endingNear(Infinity);
  const original = (start: number, end: number): string =>
    file.raw(file.lineStart(start + 1), file.lineStart(end + 1)) +
    (start < end && end === file.lineCount ? borrowed : '');
  let units = '';
  let next = 0;
  for (const place of placed) {
    units += original(next, place.start);
    next = place.start;
    const endingFor = endingRule(file, place, madeFromThis);
    for (const line of place.hunk.lines) {
      if (line.sign === ' ') units += original(next, next + 1);
      if (line.sign === '+') units += file.encoding.encode(bodyOf(line)) + endingFor(line, next);
      else next++;
    }
  }
  units += original(next, file.lineCount);
  return file.bytesWith(endsInNewline(file, placed.at(-1)) ? units : withoutEnding(units));
}

/** Whether Git's id for these bytes begins so, in either of its hash functions. */
export function isBlob(bytes: Buffer, id: string | undefined): boolean {
  const idBy = (hash: string): string => createHash(hash).update(`blob ${bytes.length}\0`).update(bytes).digest('hex');
  return id !== undefined && ['sha1', 'sha256'].some((hash) => idBy(hash).startsWith(id));
}

function isAdded({ sign }: HunkLine): boolean {
  return sign === '+';
}

/** A hunk that has the file's line endings right is believed about new ones. Any other gets the neighbours'. */
function endingRule(
  file: TextFile,
  { hunk, start }: Placed,
  madeFromThis: boolean,
): (line: HunkLine, linesBefore: number) => string {
  const endingOfLine = (index: number): string => file.endingNear(file.lineStart(index + 1));
  const ended = oldSide(hunk).filter((_, index) => start + index + 1 < file.lineCount || !file.lacksFinalNewline);
  const agrees = ended.every((line, index) => endsInCrlf(line) === (endingOfLine(start + index) === '\r\n'));
  const verbatim = agrees && (ended.length > 0 || madeFromThis);
  const addsOwnCrs = !agrees && ended.some(endsInCrlf);
  return (line, linesBefore) => {
    if (line.text.endsWith('\r') && (line.unterminated === true || !addsOwnCrs)) return '\r\n';
    return verbatim ? '\n' : endingOfLine(Math.max(linesBefore - 1, 0));
  };
}

/** As the file does now, unless the hunk at its end marks just one side as having no newline. */
function endsInNewline(file: TextFile, last: Placed | undefined): boolean {
  const lacks = (otherSign: string): boolean =>
    last?.hunk.lines.findLast(({ sign }) => sign !== otherSign)?.unterminated === true;
  return last?.end === file.lineCount && lacks('+') !== lacks('-') ? lacks('+') : !file.lacksFinalNewline;
}
