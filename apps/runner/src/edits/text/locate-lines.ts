import { type LineEdit, sha256Hex } from '@farhand/protocol';
import { withLf, withoutEnding } from './lines.js';
import { refusal } from './refusals.js';
import type { Splice } from './splice.js';
import type { TextFile } from './text-file.js';

/** The splice of an edit that names whole lines. The file keeps its final newline, or its lack of one. */
export function locateLines(file: TextFile, edit: LineEdit, label: string): Splice {
  if (edit.start + edit.length > file.lineCount + 1) {
    throw refusal('invalid_range', `${label}: the file ends at line ${file.lineCount}.`, 'Correct the line numbers.');
  }
  requireGuards(file, edit, label);
  const [start, end] = [file.lineStart(edit.start), file.lineStart(edit.start + edit.length)];
  const units = file.encoding.encode(edit.text);
  if (units === '')
    return { start, end, units, unterminated: end === file.view.length && start < end && file.lacksFinalNewline };
  if (end < file.view.length || !file.lacksFinalNewline) {
    return { start, end, units: units.endsWith('\n') ? units : `${units}\n` };
  }
  return { start, end, units: (start === end ? '\n' : '') + withoutEnding(units) };
}

function requireGuards(file: TextFile, edit: LineEdit, label: string): void {
  const { start, expectedSha256, expectedPrefix = '' } = edit;
  const next = start + Math.max(edit.length, 1);
  const raw = file.encoding.decode(file.raw(file.lineStart(start), file.lineStart(next)));
  // The caller may have hashed the lines as the disk has them or as a read shows them, with or without the last ending.
  const forms = [raw, withLf(raw)].flatMap((text) => [text, withoutEnding(text)]);
  const hashFits = expectedSha256 === undefined || forms.some((text) => sha256Hex(text) === expectedSha256);
  if (hashFits && withLf(raw).startsWith(withLf(expectedPrefix))) return;
  throw refusal(
    'stale_file_revision',
    `${label}: the text at line ${start} does not have the expected ${hashFits ? 'prefix' : 'SHA-256'}.`,
    'Read it again, and work from the new text.',
    { reread: { start_line: start, end_line: next - 1 } },
  );
}
