import { jsonBytes } from '@farhand/protocol';

/** What a terminal is left showing of a line that was redrawn with carriage returns. */
export function lastRedraw(line: string): string {
  return line.includes('\r') ? (line.split('\r').findLast((draw) => draw.trim() !== '') ?? '') : line;
}

/** Keeps both ends of a line within a size as JSON, and cuts between characters. */
export function shorten(line: string, maxBytes: number): string {
  if (line.length <= maxBytes && jsonBytes(line) <= maxBytes) return line;
  for (let keep = Math.min(maxBytes, line.length) / 2; ; keep *= 0.8) {
    const head = line.slice(0, Math.floor(keep)).replace(/[\ud800-\udbff]$/, '');
    const tail = line.slice(line.length - Math.floor(keep)).replace(/^[\udc00-\udfff]/, '');
    const short = `${head}[…]${tail}`;
    if (keep < 1 || jsonBytes(short) <= maxBytes) return short;
  }
}
