import { DomainError, type Edit, clip } from '@farhand/protocol';
import { setImmediate as breathe } from 'node:timers/promises';
import { encodingOf } from '../../files/encoding.js';
import { locateLines } from './locate-lines.js';
import { locateText } from './locate-text.js';
import { refusal } from './refusals.js';
import { type Splice, applySplices, withLocalEndings } from './splice.js';
import { TextFile } from './text-file.js';

/** The most that a file may hold, before or after, for its text to be edited. */
export const MAX_TEXT_BYTES = 32 * 1024 * 1024;

/** A file's bytes after edits, each of which is located in the original. */
export async function editText(path: string, bytes: Buffer, edits: readonly Edit[]): Promise<Buffer> {
  const file = new TextFile(path, bytes);
  const name = clip(path, 200);
  let splices: (Splice & { edit: number })[] = [];
  for (const [index, edit] of edits.entries()) {
    await breathe();
    const label = edits.length > 1 ? `${name}, edits[${index}]` : name;
    const found = edit.kind === 'lines' ? [locateLines(file, edit, label)] : await locateText(file, edit, label);
    splices = splices.concat(found.map((splice) => ({ ...splice, edit: index })));
  }
  splices.sort((a, b) => a.start - b.start || a.end - b.end);

  let size = bytes.length;
  for (const [index, splice] of splices.entries()) {
    size += (splice.units.length - (splice.end - splice.start)) * file.encoding.unitBytes;
    const earlier = splices[index - 1];
    if (!earlier || earlier.end <= splice.start) continue;
    const { start_line: line } = file.rangeOf(splice.start, splice.end);
    const message = `${name}: edits[${earlier.edit}] and edits[${splice.edit}] overlap at line ${line}.`;
    throw refusal('overlapping_edits', message, 'Join them into one: all edits are located in the original text.');
  }
  if (size > MAX_TEXT_BYTES) throw tooLargeToEdit(path);
  return applySplices(file, splices);
}

/** New content for a whole file, in the encoding, BOM and line endings that the old one has. */
export function rewriteText(path: string, bytes: Buffer, content: string): Buffer {
  const encoding = encodingOf(bytes);
  if (!encoding) return Buffer.from(content);
  const file = new TextFile(path, bytes, encoding);
  const units = encoding.encode(encoding.bom.length > 0 ? content.replace(/^\ufeff/, '') : content);
  // Nothing old remains to clash with new text, but U+FFFD here is what a read made of bytes that would now be lost.
  if (content.includes('\ufffd')) file.admit(units);
  const adapted = units.includes('\r\n') ? units : withLocalEndings(file, { start: 0, end: file.view.length, units });
  return Buffer.concat([encoding.bom, encoding.bytesOf(adapted)]);
}

export function tooLargeToEdit(path: string): DomainError {
  return new DomainError(
    'too_large',
    `${clip(path, 200)} is, or would become, larger than the ${MAX_TEXT_BYTES / 2 ** 20} MiB that can be edited.`,
    'Use a command, such as sed.',
  );
}
