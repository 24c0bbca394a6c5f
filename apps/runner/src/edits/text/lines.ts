/** Each line with its ending. */
export function splitLines(text: string): string[] {
  return text === '' ? [] : text.split(/(?<=\n)/);
}

export function withLf(text: string): string {
  return text.replaceAll('\r\n', '\n');
}

export function withoutEnding(line: string): string {
  return line.endsWith('\n') ? line.slice(0, line.endsWith('\r\n') ? -2 : -1) : line;
}

export function endingOf(line: string): string {
  return line.slice(withoutEnding(line).length);
}

/** Gives every bare `\n` this ending. A CRLF that was spelled out stays. */
export function withEnding(text: string, ending: string): string {
  return ending === '\n' ? text : text.replace(/\r?\n/g, ending);
}

/** The ending that every line has, if there is just one. */
export function soleEnding(text: string): string | undefined {
  const crlf = text.includes('\r\n');
  return crlf === /(?<!\r)\n/.test(text) ? undefined : crlf ? '\r\n' : '\n';
}

/** How many of the ascending numbers are below `limit`. */
export function countBelow(ascending: ArrayLike<number>, limit: number): number {
  let [low, high] = [0, ascending.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((ascending[middle] ?? limit) < limit) low = middle + 1;
    else high = middle;
  }
  return low;
}
