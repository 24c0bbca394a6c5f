/** The first place at which a file is not well-formed. The cause names no position, so that it stays the same. */
export interface Fault {
  line: number;
  /** In characters, from 1, where the parser tells it. */
  column?: number;
  cause: string;
}

export function faultAt(text: string, offset: number, cause: string): Fault {
  const lines = text.slice(0, offset).split('\n');
  return { line: lines.length, column: Array.from(lines.at(-1) ?? '').length + 1, cause };
}

/** For a parser that counts bytes of UTF-8. */
export function faultAtByte(text: string, offset: number, cause: string): Fault {
  return faultAt(text, Buffer.from(text).toString('utf8', 0, offset).length, cause);
}
