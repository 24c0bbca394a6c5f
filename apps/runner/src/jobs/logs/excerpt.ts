import { type LogExcerpt, jsonBytes } from '@farhand/protocol';
import { NEWLINE, countNewlines, fromCharacterStart, wholeCharacters } from '../../files/bytes.js';
import { stripEscapes } from '../../masking/escapes.js';
import { ERROR_WORDS, type LogLine, abridge } from './abridge.js';
import { lastRedraw, shorten } from './clean-text.js';
import type { JobLog, Span } from './job-log.js';

/** So much of each end is read line by line. What lies between is only searched for errors. */
const WINDOW_BYTES = 64 * 1024;
const MAX_MIDDLE_ERRORS = 200;
const ERROR_CONTEXT_BYTES = 500;

type Shown = Pick<LogExcerpt, 'text' | 'truncated'>;

/** What a stream printed after an offset, within a size as JSON: all of it if that fits, else abridged. */
export async function excerpt(log: JobLog, from: number, maxBytes: number, tailLines?: number): Promise<LogExcerpt> {
  const spans = log.spans(from);
  const [first, last] = [spans[0], spans.at(-1)];
  const facts = { droppedBytes: log.droppedAfter(from), end: log.size };
  if (!first || !last) return { text: '', truncated: false, ...facts };

  const whole = first === last && last.end - last.start <= 2 * WINDOW_BYTES;
  const tail = { start: whole ? last.start : Math.max(last.start, last.end - WINDOW_BYTES), end: last.end };
  const bytes = await log.read(tail.start, tail.end);
  const text = stripEscapes((whole ? bytes : fromCharacterStart(bytes)).toString());
  if (tailLines !== undefined) return { ...lastLines(text, whole, tailLines, maxBytes), ...facts };
  if (whole && jsonBytes(text) <= maxBytes) return { text, truncated: facts.droppedBytes > 0, ...facts };

  const ending = numbered(text, await log.lineAt(tail.start));
  const lines = whole ? ending : joinPieces([...(await headAndErrors(log, first, tail.start)), ...ending]);
  const cleaned = whole ? lines.map((line) => line.text).join('\n') : undefined;
  const shown = cleaned !== undefined && jsonBytes(cleaned) <= maxBytes ? cleaned : abridge(lines, maxBytes);
  return { text: shown, truncated: true, ...facts };
}

function lastLines(text: string, whole: boolean, count: number, maxBytes: number): Shown {
  const lines = text.split(/(?<=\n)/);
  // Unless the text is whole, it starts somewhere inside its first line.
  const wanted = lines.slice(Math.max(lines.length - count, whole || lines.length === 1 ? 0 : 1)).join('');
  if (jsonBytes(wanted) <= maxBytes) return { text: wanted, truncated: !whole || lines.length > count };
  const kept: string[] = [];
  let room = maxBytes;
  for (const { text: line } of numbered(wanted, 1).reverse()) {
    const short = shorten(line, maxBytes / 2);
    room -= jsonBytes(short);
    if (room < 0) break;
    kept.unshift(short);
  }
  return { text: kept.join('\n'), truncated: true };
}

function numbered(text: string, first: number): LogLine[] {
  const lines = text.replace(/\n$/, '').split('\n');
  return lines.map((line, index) => ({ number: first + index, text: lastRedraw(line) }));
}

async function headAndErrors(log: JobLog, first: Span, tailStart: number): Promise<LogLine[]> {
  const window = await log.read(first.start, Math.min(first.end, first.start + WINDOW_BYTES));
  const head = window.subarray(0, window.lastIndexOf(NEWLINE) + 1 || wholeCharacters(window).length);
  const lines = numbered(stripEscapes(head.toString()), await log.lineAt(first.start));
  const errors: LogLine[] = [];
  for (const { start, end } of log.spans(first.start + head.length)) {
    if (start >= tailStart) break;
    errors.push(
      ...(await errorLines(log, { start, end: Math.min(end, tailStart) }, MAX_MIDDLE_ERRORS - errors.length)),
    );
  }
  return [...lines, ...errors];
}

async function errorLines(log: JobLog, { start, end }: Span, limit: number): Promise<LogLine[]> {
  const found: LogLine[] = [];
  const words = new RegExp(ERROR_WORDS, 'gi');
  let line = await log.lineAt(start);
  let unfinished = '';
  for await (const chunk of log.chunks(start, end)) {
    // Latin-1 spares decoding what does not match.
    const text = stripEscapes(unfinished + chunk.toString('latin1'));
    let [number, counted] = [line, 0];
    for (const { index } of text.matchAll(words)) {
      if (index < counted) continue;
      const lineEnd = text.indexOf('\n', index);
      if (lineEnd < 0) break;
      if (found.length >= limit) return found;
      number += countNewlines(Buffer.from(text.slice(counted, index), 'latin1'));
      counted = lineEnd;
      const from = Math.max(text.lastIndexOf('\n', index) + 1, index - ERROR_CONTEXT_BYTES);
      const bytes = Buffer.from(text.slice(from, Math.min(lineEnd, index + ERROR_CONTEXT_BYTES)), 'latin1');
      found.push({ number, text: lastRedraw(wholeCharacters(fromCharacterStart(bytes)).toString()) });
    }
    line += countNewlines(chunk);
    unfinished = text.slice(text.lastIndexOf('\n') + 1).slice(-2 * ERROR_CONTEXT_BYTES);
  }
  return found;
}

/** A line that is longer than a window comes in pieces. */
function joinPieces(pieces: LogLine[]): LogLine[] {
  const lines: LogLine[] = [];
  for (const piece of pieces) {
    const previous = lines.at(-1);
    if (previous?.number === piece.number) previous.text += `[…]${piece.text}`;
    else lines.push(piece);
  }
  return lines;
}
