import { stripVTControlCharacters } from 'node:util';
import type { Part } from './messages.js';

/** Of one page's text or one cell's source. */
export const MAX_SECTION_LENGTH = 500_000;

/** Ends in a newline, and has no carriage returns, NULs or terminal escapes. */
export function plainLines(text: string): string {
  const plain = stripVTControlCharacters(text).replace(/\r\n?/g, '\n').replaceAll('\0', '').trimEnd();
  return plain === '' ? '' : `${plain}\n`;
}

/** The text, or as much of its two ends as is asked for, cut at lines where it has any. */
export function abridged(text: string, head: number, tail: number, margin: number): Part[] {
  if (text.length <= head + tail) return [{ text }];
  const to = text.lastIndexOf('\n', head) + 1 || head;
  const earliest = text.length - tail;
  const from = earliest + text.slice(earliest, -1).indexOf('\n') + 1;
  const start = Math.max(from - margin, 0);
  return [
    { text: text.slice(0, to + margin), to },
    { text: `[… ${from - to} characters left out]\n` },
    { text: text.slice(start), from: from - start },
  ];
}
