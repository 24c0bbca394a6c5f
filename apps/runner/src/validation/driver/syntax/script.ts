import { Script } from 'node:vm';
import { type Fault, lineAt } from './fault.js';
import { type Dialect, dialectsOf, tokensOf } from './script-tokens.js';

const DECLARATIONS = /\.d\.([cm]|[\w.]+\.)?ts$/;
/** Errors in every version and dialect of the language. V8's others may only mean that the syntax is newer than it. */
const NEVER_VALID =
  /has already been declared|^Missing initializer in|^Illegal (break|continue) statement|^Invalid left-hand side in assignment|^Missing catch or finally/;
/** Valid syntax that Sucrase does not know, and something of the same meaning to the parser. */
const UNKNOWN_TO_SUCRASE: [RegExp, string][] = [[/\bimport (defer|source) (?=\*|[\w$]+ from\b)/g, 'import ']];

/** For JavaScript and TypeScript. Nothing is run. */
export async function scriptFault(given: string, path: string): Promise<Fault | undefined> {
  if (!/tsx?$/.test(path) && !compileError(given.replace(/^#!/, '//'))) return undefined;
  const text = UNKNOWN_TO_SUCRASE.reduce((known, [pattern, other]) => known.replace(pattern, other), given);
  let farthest = { pos: -1, message: '' };
  for (const dialect of dialectsOf(path)) {
    try {
      tokensOf(text, dialect);
    } catch (error) {
      const { pos, message } = error as Error & { pos?: number };
      if (pos === undefined) return undefined;
      if (pos > farthest.pos) farthest = { pos, message };
      continue;
    }
    return DECLARATIONS.test(path) ? undefined : earlyFault(text, dialect);
  }
  // Flow's grammar has grown far past Sucrase's.
  if (/@(no)?flow\b/.test(text)) return undefined;
  return { line: lineAt(text, farthest.pos), cause: farthest.message.replace(/ \(\d+:\d+\)$/, '') };
}

/** Sucrase checks little beyond the grammar. It keeps lines in place, so V8 can look at what it makes. */
async function earlyFault(text: string, { jsx, types }: Dialect): Promise<Fault | undefined> {
  const { transform } = await import('sucrase');
  const transforms = ['imports' as const, ...(jsx ? ['jsx' as const] : []), ...(types ? [types] : [])];
  const { code } = transform(text.replace(/^#!/, '//'), { transforms, disableESTransforms: true });
  const error = compileError(code);
  if (!error || !NEVER_VALID.test(error.message)) return undefined;
  return { line: Number(/^source:(\d+)/.exec(error.stack ?? '')?.[1] ?? 1), cause: error.message };
}

function compileError(code: string): Error | undefined {
  try {
    new Script(`(async function () {${code}\n})`, { filename: 'source' });
    return undefined;
  } catch (error) {
    return error as Error;
  }
}
