/** Typographic dashes, quotes and spaces as their ASCII look-alikes, and no invisible characters. */
export function plainPunctuation(text: string): string {
  if (/^[\t -~]*$/.test(text)) return text;
  return text
    .replace(/[\u2010-\u2015\u2212]/g, '-')
    .replace(/[\u2018-\u201b]/g, "'")
    .replace(/[\u201c-\u201f]/g, '"')
    .replace(/\p{Zs}/gu, ' ')
    .replace(/\p{Cf}/gu, '');
}

/** In NFC. Sorting a letter's accents takes quadratic time, so text with more in a row than any language has stays as it is. */
export function composed(text: string): string {
  return /\p{M}{32}/u.test(text) ? text : text.normalize();
}

export function withoutSpace(text: string): string {
  return text.replace(/\s+/g, '');
}

/** What is left of a line once every difference that a reader could overlook is gone. */
export function gist(text: string): string {
  return withoutSpace(plainPunctuation(composed(text))).toLowerCase();
}
