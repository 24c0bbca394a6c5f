import { DomainError, escapeRegex } from '@farhand/protocol';

// A line break, an escape, a group's name, a character class, or one character with its accents (a Hangul syllable's
// are letters).
const TOKEN =
  /(?:\r|\\r)?(?:\n|\\n)|\\.|\(\?P?<[^=!>][^>]{0,64}>|\[\^?\]?(?:\\.|\[:\^?\w+:\]|[^[\]\\]|\[(?!:)){0,256}\]|[\u1100-\u11ff]+|.\p{M}*/gsu;
const LINE_BREAK = /^(?:\r|\\r)?(?:\n|\\n)$/;
const CLASS_WITH_LINE_BREAK = /^\[(?!\^)(?:\\.|[^\\])*?(?:\n|\\n)/s;
/** The usual ways to write "any character, even a line break". */
const ANYTHING = /^\[(?:\\s\\S|\\S\\s|\\w\\W|\\W\\w|\\d\\D|\\D\\d)\]$/;
const DOT_MATCHES_ALL = /(?<!\\)\(\?[a-zA-Z]*s[a-zA-Z-]*[:)]/;

/**
 * The regex to give ripgrep. An accented letter matches whether the file has it composed or decomposed, and a line
 * break matches LF and CRLF.
 */
export function searchRegex(pattern: string, literal: boolean): string {
  if (pattern.includes('\0'))
    throw new DomainError('invalid_pattern', 'The pattern holds a NUL, and only text is searched.', 'Remove it.');
  return (literal ? escapeRegex(pattern) : pattern).replace(TOKEN, (token) => {
    if (LINE_BREAK.test(token)) return '(?:\\r?\\n)';
    return CLASS_WITH_LINE_BREAK.test(token) ? `(?:\\r\\n|${inEitherForm(token)})` : inEitherForm(token);
  });
}

/** Whether a pattern is written to match a line break. `\s` and `[^x]` could, but are seldom meant to. */
export function spansLines(pattern: string, literal: boolean): boolean {
  if (literal) return pattern.includes('\n');
  const crosses = (token: string): boolean =>
    [LINE_BREAK, CLASS_WITH_LINE_BREAK, ANYTHING].some((kind) => kind.test(token));
  return DOT_MATCHES_ALL.test(pattern) || (pattern.match(TOKEN) ?? []).some(crosses);
}

function inEitherForm(token: string): string {
  if (token.startsWith('\\') || token.startsWith('(?')) return token;
  if (token.startsWith('[')) return classInEitherForm(token.normalize());
  const forms = new Set([token, token.normalize('NFC'), token.normalize('NFD')]);
  return forms.size > 1 ? `(?:${[...forms].map(escapeRegex).join('|')})` : token;
}

/** A class holds single code points, so the decomposed forms of the letters it names go beside it. */
function classInEitherForm(composed: string): string {
  const isPlain = /^\[(?!\^)(?:\\.|[^[\\])*\]$/su.test(composed);
  const accented = Array.from(composed).filter((letter) => letter !== letter.normalize('NFD'));
  if (!isPlain || accented.length === 0) return composed;
  return `(?:${accented.map((letter) => escapeRegex(letter.normalize('NFD'))).join('|')}|${composed})`;
}
