import { type Fault, faultAt } from './fault.js';

const TOKEN = new RegExp(
  [
    /(?<comment>\/\/.*|^#!(?!\s*\[).*)|(?<block>\/\*)/u,
    /(?<string>[bc]?r(?<hashes>#*)"[^]*?"\k<hashes>|[bc]?"[^"\\]*(?:\\[^][^"\\]*)*")|(?<unclosed>[bc]?r#*"|")/u,
    /(?<char>b?'(?:[^'\\\n]|\\(?:u\{\w*\}|x\w\w|.))')/u,
    /(?<attribute>#\s*!?\s*\[)|(?<macro>macro_rules\s*!\s*[\p{XIDC}#]+|(?!(?:if|while|match|return|in|mut)!)\p{XIDC}+!)\s*[([{]/u,
    /(?<word>'?(?:r#)?\p{XIDC}+)|[()[\]{}]/u,
  ]
    .map(({ source }) => source)
    .join('|'),
  'gu',
);
const CLOSERS: Record<string, string | undefined> = { '(': ')', '[': ']', '{': '}' };

interface Opening {
  at: number;
  closer: string;
  /** Any tokens may stand inside these. */
  kind?: 'attribute' | 'macro';
}

/**
 * Checks that strings, comments and brackets are closed. If they are, gives the text with the same offsets and only what
 * a grammar needs: plain literals, ASCII names, and nothing of comments, attributes or what macros are given.
 */
export function plainRust(text: string): string | Fault {
  const plain = text.split('');
  const put = (start: number, end: number, stand = ''): void => {
    for (let at = start; at < end; at++) plain[at] = stand[at - start] ?? ' ';
  };
  const open: Opening[] = [];
  let misaligned: Opening | undefined;

  TOKEN.lastIndex = 0;
  for (let match = TOKEN.exec(text); match; match = TOKEN.exec(text)) {
    const { 0: token, index: start, groups: is = {} } = match;
    const end = is.block ? commentEnd(text, start) : TOKEN.lastIndex;
    if (end === undefined) return faultAt(text, start, 'This comment is never closed');
    TOKEN.lastIndex = end;
    if (is.unclosed) return faultAt(text, start, 'This string is never closed');
    const closer = CLOSERS[token.slice(-1)];

    if (is.comment ?? is.block) put(start, end);
    else if (is.string) put(start, end, '""');
    else if (is.char) put(start, end, '0');
    else if (is.word) put(start, end, token.replace(/[^ -~]/g, 'x'));
    else if (closer) {
      if (is.macro) put(start, end - 1, is.macro.startsWith('macro_rules') ? 'macro_rules!m' : 'm!');
      if (is.attribute) put(start, end);
      open.push({ at: end - 1, closer, kind: is.attribute ? 'attribute' : is.macro ? 'macro' : undefined });
    } else {
      const opening = open.pop();
      if (!opening) return faultAt(text, start, `This "${token}" closes nothing`);
      if (opening.closer !== token) return unclosed(text, opening);
      if (opening.kind) put(opening.at + 1, opening.kind === 'macro' ? start : end);
      else if (token === '}' && isOutdented(text, opening.at, start)) misaligned ??= opening;
    }
  }
  // The last bracket left open is the outermost. The one that took an outer block's "}" is the likelier fault.
  const left = open.at(-1);
  return left ? unclosed(text, misaligned && misaligned.at > left.at ? misaligned : left) : plain.join('');
}

function unclosed(text: string, { at, closer }: Opening): Fault {
  return faultAt(text, at, `This "${text.charAt(at)}" has no "${closer}"`);
}

/** Comments nest. */
function commentEnd(text: string, start: number): number | undefined {
  let depth = 0;
  for (const { 0: mark, index } of text.slice(start).matchAll(/\/\*|\*\//g)) {
    depth += mark === '/*' ? 1 : -1;
    if (depth === 0) return start + index + 2;
  }
  return undefined;
}

function isOutdented(text: string, opener: number, closer: number): boolean {
  const indentAt = (at: number): number => text.slice(text.lastIndexOf('\n', at) + 1, at + 1).search(/\S/);
  return indentAt(closer) < indentAt(opener);
}
