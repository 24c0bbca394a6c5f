import { Script } from 'node:vm';
import { type Fault, faultAt } from './fault.js';
import { type Dialect, asSucraseTakesIt, dialectsOf } from './script-tokens.js';

const DECLARATIONS = /\.d\.([cm]|[\w.]+\.)?ts$/;
/** Errors in every version and dialect of the language. V8's others may only mean that the syntax is newer than it. */
const NEVER_VALID =
  /has already been declared|^Missing initializer in|^Illegal (break|continue) statement|^Invalid left-hand side in assignment|^Missing catch or finally/;
/** Sucrase takes the middle of `a ? (b) : c => d` for a function with a return type. */
const AMBIGUOUS_ARROW = /\?\s*\([^?]*\)\s*:[^?;]*=>/;

/** Sucrase reads all inside these as types, in which such operators fall apart. */
const TYPE_BLOCK = /\b(namespace|module|declare)\s[^;{}]*\{/;
const SHIFT_OR_COMPARISON = /(?<![<>])[<>]{1,3}[<>=](?![<>])/;

/** Resolving it again for each file would take as long as parsing a small one. */
let sucrase: Promise<typeof import('sucrase')> | undefined;

/** For JavaScript and TypeScript. Nothing is run. `isValid` is a fuller parser, asked when Sucrase refuses the text. */
export async function scriptFault(
  text: string,
  path: string,
  isValid: () => boolean | Promise<boolean>,
): Promise<Fault | undefined> {
  // Qt keeps its translations as XML in `.ts` files.
  if (/^<[?!]/.test(text)) return undefined;
  if (!/tsx?$/.test(path) && !compileError(text.replace(/^#!/, '//'))) return undefined;
  let farthest = { pos: -1, message: '' };
  for (const dialect of dialectsOf(path)) {
    let code: string;
    try {
      code = await plainCodeOf(text, dialect);
    } catch (error) {
      const { pos, message } = error as Error & { pos?: number };
      if (pos === undefined) return undefined;
      if (pos > farthest.pos) farthest = { pos, message };
      continue;
    }
    return DECLARATIONS.test(path) ? undefined : earlyFault(text, code);
  }
  // Flow's grammar has grown far past Sucrase's.
  if (/@(no)?flow\b/.test(text)) return undefined;
  const before = text.slice(Math.max(farthest.pos - 2000, 0), farthest.pos);
  if (farthest.message.includes('expected ":"') && AMBIGUOUS_ARROW.test(before)) return undefined;
  const near = before.slice(-100) + text.slice(farthest.pos, farthest.pos + 8);
  if (SHIFT_OR_COMPARISON.test(near) && TYPE_BLOCK.test(text.slice(0, farthest.pos))) return undefined;
  if (await isValid()) return undefined;
  return faultAt(text, farthest.pos, farthest.message.replace(/ \(\d+:\d+\)$/, ''));
}

/** Throws an error with the offset `pos` where the text does not parse. */
async function plainCodeOf(text: string, { jsx, types }: Dialect): Promise<string> {
  const { transform } = await (sucrase ??= import('sucrase'));
  const transforms = ['imports' as const, ...(jsx ? ['jsx' as const] : []), ...(types ? [types] : [])];
  const options = { transforms, disableESTransforms: true };
  return asSucraseTakesIt(text.replace(/^#!/, '//'), (known) => transform(known, options).code);
}

/** Sucrase checks little beyond the grammar. It keeps lines in place, so V8 can look at the `code` that it makes. */
function earlyFault(text: string, code: string): Fault | undefined {
  const error = compileError(code);
  if (!error || !NEVER_VALID.test(error.message)) return undefined;
  // Sucrase makes a variable of each member of an enum, which may share the enum's name.
  const [, name] = /'(.+)'/.exec(error.message) ?? [];
  if (name && text.includes(`enum ${name} `)) return undefined;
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
