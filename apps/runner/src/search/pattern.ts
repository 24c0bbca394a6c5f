import { DomainError, escapeRegex } from '@farhand/protocol';

// An escape, a group's name, a character class, or one character with its accents (a Hangul syllable's are letters).
const TOKEN =
  /\\.|\(\?P?<[^=!>][^>]{0,64}>|\[\^?\]?(?:\\.|\[:\^?\w+:\]|[^[\]\\]|\[(?!:)){0,256}\]|[\u1100-\u11ff]+|.\p{M}*/gsu;

/** The regex to give ripgrep. An accented letter matches whether the file has it composed or decomposed. */
export function searchRegex(pattern: string, literal: boolean): string {
  if (/[\0\n]/.test(pattern)) {
    throw new DomainError(
      'invalid_pattern',
      'The pattern holds a line break or a NUL, and a search sees one line of text at a time.',
      'Search for one line, with context_after for the rest.',
    );
  }
  const regex = literal ? escapeRegex(pattern) : pattern;
  return /^[ -~]*$/.test(regex) ? regex : regex.replace(TOKEN, inEitherForm);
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
