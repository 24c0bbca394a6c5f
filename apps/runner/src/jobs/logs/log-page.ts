import { type InputOf, type OutputOf, jsonBytes, type readJobLog } from '@farhand/protocol';
import { NEWLINE, fromCharacterStart, wholeCharacters } from '../../files/bytes.js';
import { stripEscapes } from '../../masking/escapes.js';
import type { JobLog } from './job-log.js';

export type PageRequest = InputOf<typeof readJobLog>;
export type Page = Pick<OutputOf<typeof readJobLog>, 'text' | 'startLine' | 'next'>;

/** Consecutive lines, as printed but for terminal escapes. A page ends where the quota dropped something. */
export async function readPage(log: JobLog, { startLine, startByte, limit, maxBytes }: PageRequest): Promise<Page> {
  const [span, afterGap] = log.spans(startByte ?? (await log.offsetOf(startLine)));
  if (!span) return { text: '' };
  const window = await log.read(span.start, Math.min(span.end, span.start + maxBytes));
  let bytes = firstLines(window, limit);
  if (bytes.length === window.length && span.start + window.length < span.end) bytes = cleanCut(bytes);
  const decode = (): string => stripEscapes((startByte ? fromCharacterStart(bytes) : bytes).toString());
  while (jsonBytes(decode()) > maxBytes) bytes = cleanCut(bytes.subarray(0, Math.floor(bytes.length * 0.9)));

  const page = { text: decode(), startLine: await log.lineAt(span.start) };
  const end = span.start + bytes.length;
  if (end === span.end) return { ...page, next: afterGap && { byte: afterGap.start } };
  return { ...page, next: bytes.at(-1) === NEWLINE ? { line: await log.lineAt(end) } : { byte: end } };
}

function firstLines(bytes: Buffer, count: number): Buffer {
  let end = 0;
  for (let line = 0; line < count; line++) {
    end = bytes.indexOf(NEWLINE, end) + 1;
    if (end === 0) return bytes;
  }
  return bytes.subarray(0, end);
}

/** Ends after a line if there is a whole one, and otherwise after a character. */
function cleanCut(bytes: Buffer): Buffer {
  const end = bytes.lastIndexOf(NEWLINE) + 1;
  return end > 0 ? bytes.subarray(0, end) : wholeCharacters(bytes);
}
