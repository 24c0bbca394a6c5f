// Secretlint knows a key only whole and bare. Output also has the first lines of one, or a name or number before each.
import { looksRandom } from './distinctive.js';
import type { Sighting, Span } from './sighting.js';

export const PRIVATE_KEY = 'private key';
export const KEY_OPENING = /-----BEGIN [A-Z\d ]{0,20}PRIVATE KEY(?: BLOCK)?-----/;
/** Room for the largest keys with a path before each line. */
export const MAX_KEY_LENGTH = 32 * 1024;

const CLOSING = /-----(?:END|BEGIN)/;
/** Some formats have a few lines of headers before the key itself. */
const MAX_HEADER_LINES = 6;
const MAX_HEADER_LENGTH = 1000;
export const MIN_FULL_LINE = 40;
/** A line also ends where JSON or a string in a program says so. A program may then end its own line too. */
const LINE_END = /\r?\n|(?:\\{1,4}r)?\\{1,4}n(?:["'`+,.\\ ]{0,4}\r?\n)?/g;
const BASE64 = /[A-Za-z\d+/=]{4,}/g;

/** The lines of the key whose opening lies between `origin` and `from`. */
export function privateKeyAt(text: string, origin: number, from: number, hasEnded: boolean): Sighting {
  const most = text.slice(from, from + MAX_KEY_LENGTH);
  const closing = most.search(CLOSING);
  const region = closing < 0 ? most : most.slice(0, closing);
  const mayGrow = !hasEnded && closing < 0 && region.length < MAX_KEY_LENGTH;
  const spans: Span[] = [];
  const sighting = { kind: PRIVATE_KEY, origin, spans };
  for (let start = 0, lines = 0; spans.length > 0 || (lines < MAX_HEADER_LINES && start < MAX_HEADER_LENGTH); lines++) {
    LINE_END.lastIndex = start;
    const ending = LINE_END.exec(region);
    const line = region.slice(start, ending?.index);
    const runs = runsOf(line, from + start);
    const full = runs.filter((run) => isFullLine(text.slice(run.start, run.end)));
    if (!ending && mayGrow) {
      // Until the key has begun, only what may be its beginning is held back, so a prompt that names one is shown.
      const held = spans.length > 0 ? from + start : (full[0]?.start ?? from + start + trailingRunStart(line));
      return { ...sighting, undecidedFrom: held };
    }
    const hasBegun = spans.length + full.length > 0;
    const last = runs.at(-1);
    spans.push(...full);
    const isLastLine = !ending || full.length === 0;
    const isAfterFull = last !== undefined && last.start >= (spans.at(-1)?.end ?? 0);
    if (hasBegun && isLastLine && isAfterFull && isShortLine(text, last)) spans.push(last);
    if (!ending || (hasBegun && isLastLine)) break;
    start = ending.index + ending[0].length;
  }
  return sighting;
}

/** Whether a line, seen without its key's opening, could be a full line of one, or a short last one that is padded or alone. */
export function mayBeOfKey(line: string): boolean {
  const text = line.replace(/\\[rn]/g, ' ');
  if (/[A-Za-z\d+/]{40}|[A-Za-z\d+/]{5}[A-Za-z\d]=[=\s"'`+,;)\\]*$/.test(text)) return true;
  const alone = /^\W*([A-Za-z\d][A-Za-z\d+/]{11,})\W*$/.exec(text)?.[1] ?? '';
  return /[A-Z].*[A-Z]/.test(alone) && /\d/.test(alone);
}

/** A diff's "+" before a line is left out, so that the line stays an addition. */
function runsOf(line: string, base: number): Span[] {
  return Array.from(line.matchAll(BASE64), ({ 0: run, index }) => ({
    start: base + index + (index === 0 && run.startsWith('+') && run.length % 2 === 1 ? 1 : 0),
    end: base + index + run.length,
  }));
}

function isFullLine(run: string): boolean {
  // A hash has letters of one case.
  return run.length >= MIN_FULL_LINE && /[a-z]/.test(run) && /[A-Z]/.test(run) && looksRandom(run);
}

function isShortLine(text: string, { start, end }: Span): boolean {
  return (end - start) % 2 === 0 && /[A-Z\d=]/.test(text.slice(start, end));
}

function trailingRunStart(line: string): number {
  let start = line.length;
  while (start > 0 && /[A-Za-z\d+/=]/.test(line.charAt(start - 1))) start--;
  return start;
}
