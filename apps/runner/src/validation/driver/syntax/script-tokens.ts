import { createRequire } from 'node:module';

export const SCRIPT_FILE = /\.[cm]?[jt]sx?$/;

export interface Token {
  start: number;
  end: number;
  isType: boolean;
}

export interface Dialect {
  jsx: boolean;
  types?: 'typescript' | 'flow';
}

interface Parser {
  parse: (text: string, jsx: boolean, typescript: boolean, flow: boolean) => { tokens: Token[] };
}

/** Those in which a file of this name may be written, the likeliest first. */
export function dialectsOf(path: string): Dialect[] {
  if (!/tsx?$/.test(path)) return [{ jsx: true }, { jsx: true, types: 'flow' }, { jsx: true, types: 'typescript' }];
  return [{ jsx: path.endsWith('x'), types: 'typescript' }];
}

/** Throws an error with the offset `pos` where the text does not parse. */
export function tokensOf(text: string, { jsx, types }: Dialect): Token[] {
  // Sucrase's own entry gives only transformed text.
  const { parse } = createRequire(import.meta.url)('sucrase/dist/parser') as Parser;
  return parse(text, jsx, types === 'typescript', types === 'flow').tokens;
}
