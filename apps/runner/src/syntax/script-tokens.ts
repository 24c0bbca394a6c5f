import { createRequire } from 'node:module';

export const SCRIPT_FILE = /\.[cm]?[jt]sx?$/;

/** Valid syntax that Sucrase does not know, and that can be left out. */
const UNKNOWN =
  /(?<=\bimport )(defer|source) (?=\*|[\w$]+ from\b)|(?<=\bimport\(["'][^"'\n]*["']),\s*\{\s*(with|assert)\s*:\s*\{[^{}]*\}\s*\}/g;
const BRACKET_OR_TEXT = /[()]|(["'`])(?:\\[^]|(?!\1)[^\\])*\1|\/\*[^]*?\*\/|\/\/.*|\\./g;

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
export function parseScript(text: string, { jsx, types }: Dialect): { tokens: Token[] } {
  // Sucrase's own entry gives only transformed text.
  const { parse } = createRequire(import.meta.url)('sucrase/dist/parser') as Parser;
  return asSucraseTakesIt(text, (known) => parse(known, jsx, types === 'typescript', types === 'flow'));
}

/** Runs one of Sucrase's entries on the text, with what it does not know blanked out, so that the offsets stay. */
export function asSucraseTakesIt<Result>(text: string, run: (known: string) => Result): Result {
  for (let known = text.replace(UNKNOWN, blank); ;) {
    try {
      return run(known);
    } catch (error) {
      const { pos = 0 } = error as { pos?: number };
      const mended = withoutDecorator(known, pos);
      if (mended === undefined) throw error;
      known = mended;
    }
  }
}

/** Sucrase knows no decorator on a parameter. Blanks out the one at which it stopped, if it did. */
function withoutDecorator(text: string, stop: number): string | undefined {
  const start = text.lastIndexOf('@', stop);
  const name = start >= stop - 1 ? /^@[\p{ID_Continue}$.!]*(<[^(]*>)?/u.exec(text.slice(start))?.[0] : undefined;
  if (start === -1 || name === undefined) return undefined;
  let [end, depth] = [start + name.length, 0];
  for (const { 0: token, index } of text[end] === '(' ? text.slice(end).matchAll(BRACKET_OR_TEXT) : []) {
    depth += Number(token === '(') - Number(token === ')');
    if (depth > 0) continue;
    end += index + 1;
    break;
  }
  return text.slice(0, start) + blank(text.slice(start, end)) + text.slice(end);
}

function blank(text: string): string {
  return text.replace(/[^\n]/g, ' ');
}
