import { diffArrays } from 'diff';
import { C_FILE } from '../../files/file-kinds.js';

/** A stretch of a file: one line of its code, or a whole test. */
interface Piece {
  text: string;
  isTest: boolean;
}

interface Syntax {
  files: RegExp;
  /** Without this, a file of the language holds no tests. */
  sign: RegExp;
  /** Each finds, from the start of a line, where a test that begins there ends. */
  tests: ((text: string, at: number) => number | undefined)[];
  /** A test in the first column works anywhere in its file. */
  isOrderFree?: boolean;
}

const DIFF_PATIENCE_MS = 2000;
const RUST_TOKEN =
  /\/\/.*|\/\*[^]*?\*\/|\bb?r(#*)"[^]*?"\1|"(?:[^"\\]|\\[^])*"|'(?:[^'\\\n]|\\[^\n][^'\n]{0,8})'|[()[\]{};]/g;
const SCRIPT_TOKEN =
  /\/\/.*|\/\*[^]*?\*\/|`(?:[^`\\]|\\[^])*`|"(?:[^"\\\n]|\\[^])*"|'(?:[^'\\\n]|\\[^])*'|\\.|[()[\]{}\n]/g;

/** A test that a pattern matches whole. */
const whole = (pattern: RegExp) => (text: string, at: number) => {
  pattern.lastIndex = at;
  return pattern.test(text) ? pattern.lastIndex : undefined;
};

/** A test that a pattern begins, and that goes on to the first of `ends` outside all brackets. */
const bracketed = (start: RegExp, token: RegExp, ends: string) => (text: string, at: number) => {
  if (whole(start)(text, at) === undefined) return undefined;
  let depth = 0;
  token.lastIndex = at;
  for (let found; (found = token.exec(text));) {
    const [mark] = found;
    if (mark.length > 1) continue;
    depth += Number('([{'.includes(mark)) - Number(')]}'.includes(mark));
    if (depth <= 0 && ends.includes(mark)) return endOfLine(text, found.index);
  }
  return text.length;
};

const SYNTAXES: Syntax[] = [
  {
    files: /\.rs$/,
    sign: /\btest\b|```/,
    isOrderFree: true,
    tests: [
      bracketed(
        /(?:[ \t]*(?:#\[.*\]|\/\/\/.*)\r?\n){0,30}[ \t]*#\[(?:cfg\((?:all\()?test\b|(?:\w+::)*(?:test|rstest|test_case)\b)/y,
        RUST_TOKEN,
        '};',
      ),
      whole(
        /[ \t]*\/\/[/!][ \t]*```.*\r?\n(?:[ \t]*\/\/[/!](?![ \t]*```).*\r?\n)*(?:[ \t]*\/\/[/!][ \t]*```.*\r?\n)?/y,
      ),
    ],
  },
  {
    files: /\.[cm]?[jt]sx?$/,
    sign: /import\.meta\.vitest|['"](?:node:test|bun:test|vitest|@jest\/globals)['"]|^(?:describe|it|test)\(['"`]/m,
    tests: [
      bracketed(
        /if \(import\.meta\.vitest|(?:await )?(?:(?:describe|suite|it|test)(?:\.\w+)*|require\(['"]node:test['"]\))\(/y,
        SCRIPT_TOKEN,
        '\n',
      ),
    ],
  },
  {
    files: /\.py$/,
    sign: /^\s*>>> |^(?:async )?def test_|^class .*TestCase/m,
    tests: [
      whole(/(?:@.*\r?\n){0,30}(?:(?:async )?def test_|class \w+\(.*TestCase).*\r?\n(?:(?:[ \t)].*)?\r?\n)*/y),
      whole(/[ \t]*r?"""(?:(?!""")[^])*?>>> [^]*?""".*\r?\n/y),
    ],
  },
  {
    files: C_FILE,
    sign: /^#\s*if.*TEST/m,
    tests: [whole(/#\s*if(?:def |.*defined)\W*\w*TEST.*\r?\n(?:(?!#\s*(?:if|endif)).*\r?\n)*#\s*endif.*\r?\n/y)],
  },
];

/** The text of the tests that a source file holds beside its code. */
export function testsIn(path: string, text: string): string {
  return textOf(piecesOf(path, text).filter(({ isTest }) => isTest));
}

export function countTestsIn(path: string, text: string): number {
  return piecesOf(path, text).filter(({ isTest }) => isTest).length;
}

export function codeIn(path: string, text: string): string {
  return textOf(piecesOf(path, text).filter(({ isTest }) => !isTest));
}

/** The numbers of the lines that belong to tests. */
export function testLinesIn(path: string, text: string): Set<number> {
  const kinds = piecesOf(path, text).flatMap(({ text: piece, isTest }) => (piece.match(/\n/g) ?? []).map(() => isTest));
  return new Set(kinds.flatMap((isTest, at) => (isTest ? at + 1 : [])));
}

/** One version's code with another version's tests, each where it stood among the lines that both have. */
export function withTestsOf(path: string, code: string, tests: string): string {
  const isOrderFree = SYNTAXES.find(({ files }) => files.test(path))?.isOrderFree ?? false;
  const goesLast = ({ text, isTest }: Piece): boolean => isTest && isOrderFree && /^#\[/m.test(text);
  const [theirs, ours] = [piecesOf(path, tests), piecesOf(path, code).filter(({ isTest }) => !isTest)];
  const placed = theirs.filter((piece) => !goesLast(piece));
  const comparator = (one: Piece, other: Piece): boolean => one.isTest === other.isTest && one.text === other.text;
  const parts = diffArrays(placed, ours, { comparator, timeout: DIFF_PATIENCE_MS });
  const merged = parts?.flatMap(({ value, removed }, at) => {
    const { added, removed: replaced, value: earlier = [] } = { ...parts[at - 1], added: parts[at]?.added };
    // A test that followed a replaced line, as a docstring does its `def`, follows the new one.
    if (removed) return parts[at + 1]?.added && !value[0]?.isTest ? [] : standingTests(value);
    return added && replaced && !earlier[0]?.isTest ? [...value, ...earlier.filter(({ isTest }) => isTest)] : value;
  });
  return textOf([...(merged ?? [...ours, ...placed.filter(({ isTest }) => isTest)]), ...theirs.filter(goesLast)]);
}

/** Of a stretch whose code is gone, the tests that were not inside that code. */
function standingTests(pieces: Piece[]): Piece[] {
  const codeAt = pieces.findIndex(({ isTest, text }) => !isTest && text.trim());
  return pieces.filter(({ isTest, text }, at) => isTest && (codeAt === -1 || at < codeAt || /^\S/.test(text)));
}

function piecesOf(path: string, given: string): Piece[] {
  const text = given.endsWith('\n') || given === '' ? given : `${given}\n`;
  const finders = SYNTAXES.find(({ files, sign }) => files.test(path) && sign.test(text))?.tests ?? [];
  const pieces: Piece[] = [];
  for (let at = 0; at < text.length;) {
    const testEnd = finders.reduce<number | undefined>((end, find) => end ?? find(text, at), undefined);
    const end = testEnd ?? endOfLine(text, at);
    pieces.push({ text: text.slice(at, end), isTest: testEnd !== undefined });
    at = end;
  }
  return pieces;
}

function endOfLine(text: string, at: number): number {
  return text.indexOf('\n', at) + 1 || text.length;
}

function textOf(pieces: Piece[]): string {
  return pieces.map(({ text }) => text).join('');
}
