import { type Fault, faultAt } from './fault.js';
import { plainRust } from './rust-tokens.js';

/** Syntax that the grammar lacks. A refusal on a line with any of it shows nothing. */
const UNKNOWN = [
  // Stable: assignment that destructures with "..", a range pattern open below, and `if let` as a guard.
  /\.\.\s*[,)\]}]|\.\.=\s*-|\bif\s+let\b.*=>/,
  // Nightly.
  /\bauto\s+trait\b|\btrait\s+\w+(<.*>)?\s*=|\d_?f(16|128)\b/,
  /\bconst\s+(unsafe\s+)?(trait\b|impl\b|move\b|\|)|\bimpl\b.*\bconst\s|[~[]const\b/,
  /\b(become|box|builtin|do|final|gen|super\s+let|try|yield)\b/,
];
/** Nightly's own macros may hold any tokens. */
const MACRO_ITEM = /\bmacro\s+\w/;

/** Brackets and literals are judged exactly. The rest is by Lezer's grammar, which is looser than the compiler's. */
export async function rustFault(text: string): Promise<Fault | undefined> {
  const plain = plainRust(text);
  if (typeof plain !== 'string') return plain;
  const at = MACRO_ITEM.test(plain) ? undefined : await refusalIn(plain);
  // A file for `include!` may hold only an expression.
  if (at === undefined || (await refusalIn(`fn f() {${plain}}`)) === undefined) return undefined;
  const line = plain.slice(plain.lastIndexOf('\n', at) + 1).split('\n', 1)[0] ?? '';
  if (UNKNOWN.some((syntax) => syntax.test(line))) return undefined;
  const token = /^(\p{XIDC}{1,40}|\S)/u.exec(text.slice(at))?.[0];
  return faultAt(text, at, token ? `Unexpected ${JSON.stringify(token)}` : 'The file ends too early');
}

async function refusalIn(text: string): Promise<number | undefined> {
  const { parser } = await import('@lezer/rust');
  try {
    parser.configure({ strict: true }).parse(text);
    return undefined;
  } catch (error) {
    const at = /No parse at (\d+)/.exec(String(error))?.[1];
    if (at === undefined) throw error;
    return Number(at);
  }
}
