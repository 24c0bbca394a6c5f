import { COMPARISONS, type Expression, type Scalar } from './expression.js';

export const MAX_NESTING = 32;
export const MAX_WHEN_LENGTH = 4000;

const TOKEN = /\s*(&&|\|\||[=!<>]=|[()!<>]|-?\d+|[A-Za-z_][\w.]*|"(?:\\[^]|[^"\\])*"|'(?:\\[^]|[^'\\])*')/y;
const WORD = /^[A-Za-z_]/;
const KEYWORDS = new Map<string, Scalar>([
  ['true', true],
  ['false', false],
  ['null', null],
]);

interface ParsedWhen {
  /** False for a text that does not parse. */
  expression: Expression;
  problem?: string;
  /** `&&` and `||` stand side by side with no parentheses. */
  mixesOperators?: boolean;
}

class Unparsable extends Error {}

export function parseWhen(text: string): ParsedWhen {
  try {
    return new Parser(tokenise(text)).whole();
  } catch (error) {
    if (!(error instanceof Unparsable)) throw error;
    return { expression: { kind: 'constant', value: false }, problem: error.message };
  }
}

function tokenise(text: string): string[] {
  if (text.length > MAX_WHEN_LENGTH) throw new Unparsable(`it is longer than ${MAX_WHEN_LENGTH} characters`);
  const tokens: string[] = [];
  for (let at = 0; at < text.trimEnd().length; at = TOKEN.lastIndex) {
    TOKEN.lastIndex = at;
    const token = TOKEN.exec(text)?.[1];
    if (token === undefined) throw new Unparsable(`cannot read ${JSON.stringify(text.slice(at).trim().slice(0, 20))}`);
    tokens.push(token);
  }
  return tokens;
}

class Parser {
  private at = 0;
  private mixesOperators = false;

  constructor(private readonly tokens: string[]) {}

  whole(): ParsedWhen {
    const expression = this.alternatives(0);
    if (this.at < this.tokens.length) throw this.expected('&& or ||');
    return { expression, mixesOperators: this.mixesOperators };
  }

  private alternatives(depth: number): Expression {
    const groups: Expression[][] = [];
    do {
      const group = [this.unary(depth)];
      while (this.take('&&')) group.push(this.unary(depth));
      groups.push(group);
    } while (this.take('||'));
    if (groups.length > 1 && groups.some(({ length }) => length > 1)) this.mixesOperators = true;
    return join(
      'or',
      groups.map((group) => join('and', group)),
    );
  }

  private unary(depth: number): Expression {
    if (depth > MAX_NESTING) throw new Unparsable(`it is nested more than ${MAX_NESTING} deep`);
    if (this.take('!')) return { kind: 'not', operand: this.unary(depth + 1) };
    if (this.take('(')) {
      const inner = this.alternatives(depth + 1);
      if (!this.take(')')) throw this.expected(')');
      return inner;
    }
    const path = this.tokens[this.at] ?? '';
    if (!WORD.test(path) || path === 'null') throw this.expected('a variable');
    this.at++;
    if (KEYWORDS.has(path)) return { kind: 'constant', value: path === 'true' };
    const operator = COMPARISONS.find((candidate) => this.take(candidate));
    return operator
      ? { kind: 'compare', path, operator, value: this.value(), coerces: true }
      : { kind: 'truthy', path };
  }

  private value(): Scalar {
    const token = this.tokens[this.at] ?? '';
    if (!/^[-\w"']/.test(token)) throw this.expected('a value');
    this.at++;
    const keyword = KEYWORDS.get(token);
    if (keyword !== undefined) return keyword;
    if (WORD.test(token)) return token;
    return /^["']/.test(token) ? token.slice(1, -1).replace(/\\([^])/g, '$1') : Number(token);
  }

  private take(token: string): boolean {
    const found = this.tokens[this.at] === token;
    if (found) this.at++;
    return found;
  }

  private expected(what: string): Unparsable {
    return new Unparsable(`expected ${what}, found ${this.tokens[this.at] ?? 'the end'}`);
  }
}

function join(kind: 'and' | 'or', operands: Expression[]): Expression {
  const [only, second] = operands;
  return only && !second ? only : { kind, operands };
}
