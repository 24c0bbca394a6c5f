// This is not a parser of the shell's language. It accepts only a subset whose meaning is plain from its text, and
// anything else is for the caller to distrust.

/** A word with a wildcard, which may become any words. */
export const WILDCARD = Symbol('wildcard');
export type Word = string | typeof WILDCARD;

const SEPARATOR = /&&|\|\||[|;\n]|&(?!>)/y;
/** Spaces, and the redirections that reach no file. `&>` is not among them, because sh takes it for two commands. */
const SKIPPED = /[ \t]+|\\\n(?=[ \t])|(?:[12]?>&[12]|[12]?>[ \t]*\/dev\/null)(?=[ \t\n;&|]|$)/y;
const PART = /([\w@%+=:,./^~*?[\]\p{L}\p{M}\p{N}-]+)|'([^']*)'|"([^"$`\\]*)"|\\([^\n])/uy;

/** The words of each command in a line of sh or bash. Undefined if it has a variable, a substitution, a group or the like. */
export function plainCommands(line: string): Word[][] | undefined {
  const commands: Word[][] = [];
  let words: Word[] = [];
  let at = 0;
  const take = (token: RegExp): (string | undefined)[] | null => {
    token.lastIndex = at;
    const match = token.exec(line);
    if (match) at = token.lastIndex;
    return match;
  };
  while (at < line.length) {
    if (take(SKIPPED)) continue;
    if (take(SEPARATOR)) {
      commands.push(words);
      words = [];
      continue;
    }
    const start = at;
    let text = '';
    let hasWildcard = false;
    for (let part = take(PART); part; part = take(PART)) {
      const [, bare, single, double, escaped] = part;
      text += bare ?? single ?? double ?? escaped ?? '';
      hasWildcard ||= /[*?[]/.test(bare ?? '');
    }
    // In `3>&1` the digit is no word.
    if (at === start || line[at] === '>') return undefined;
    words.push(hasWildcard ? WILDCARD : text);
  }
  return [...commands, words].filter(({ length }) => length > 0);
}
