import { type Fault, faultAt } from './fault.js';

const SPACE = /[ \t\r\n]+/y;
const SPACE_OR_COMMENT = /[ \t\r\n]+|\/\/.*|\/\*[^]*?\*\//y;
const TOKEN = /"[^"\\\n]*(?:\\.[^"\\\n]*)*"|[\w.+-]+|[^]/y;

/** What may come next, in the words of the message. */
type Expected = 'a value' | 'a name in double quotes' | '":"' | '"," or "}"' | '"," or "]"' | 'the end of the file';

/** `JSON.parse` words its errors differently in each version of Node, and gives some of them no position. */
export function jsonFault(text: string, { lenient }: { lenient: boolean }): Fault | undefined {
  const closers: string[] = [];
  const afterValue = (): Expected =>
    closers.length === 0 ? 'the end of the file' : closers.at(-1) === '}' ? '"," or "}"' : '"," or "]"';
  let expected: Expected = 'a value';
  let previous = { token: '', at: 0 };

  for (const { token, at } of tokensOf(text, lenient ? SPACE_OR_COMMENT : SPACE)) {
    if (token === closers.at(-1) && (expected === afterValue() || /^[[{,]$/.test(previous.token))) {
      if (previous.token === ',' && !lenient) return faultAt(text, previous.at, `A comma comes before "${token}"`);
      closers.pop();
      expected = afterValue();
    } else if (token === ',' && closers.length > 0 && expected === afterValue()) {
      expected = closers.at(-1) === '}' ? 'a name in double quotes' : 'a value';
    } else if (expected === 'a value' && (token === '{' || token === '[')) {
      closers.push(token === '{' ? '}' : ']');
      expected = token === '{' ? 'a name in double quotes' : 'a value';
    } else if (expected === 'a value' && isJson(token)) expected = afterValue();
    else if (expected === 'a name in double quotes' && token.startsWith('"') && isJson(token)) expected = '":"';
    else if (expected === '":"' && token === ':') expected = 'a value';
    else return faultAt(text, at, `Expected ${expected}`);
    previous = { token, at };
  }
  if (expected === 'the end of the file') return undefined;
  return faultAt(text, previous.at, `The file ends where ${expected} should follow`);
}

export function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

function* tokensOf(text: string, space: RegExp): Generator<{ token: string; at: number }> {
  for (let at = 0; at < text.length;) {
    space.lastIndex = TOKEN.lastIndex = at;
    const gap = space.exec(text)?.[0];
    const token = gap ?? TOKEN.exec(text)?.[0] ?? text.slice(at);
    if (gap === undefined) yield { token, at };
    at += token.length;
  }
}
