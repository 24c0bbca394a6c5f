/** The first place at which a file is not well-formed. The cause names no position, so that it stays the same. */
export interface Fault {
  line: number;
  cause: string;
}

export function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split('\n').length;
}
