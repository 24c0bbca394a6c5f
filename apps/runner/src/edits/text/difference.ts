import { plural } from '@farhand/protocol';
import { composed, gist, plainPunctuation, withoutSpace } from './folds.js';

/** Whether a file's line holds the sought one in the way that its place in the sought text demands. */
export type Fits = (line: string, sought: string) => boolean;

/** Says how a line of the file differs from the line that was sought there. */
export function nameDifference(line: string, sought: string, fits: Fits): string {
  const alike = (fold: (text: string) => string): boolean => fits(fold(line), fold(sought));
  if (line.includes('\ufffd') && sought.includes('\ufffd')) {
    return 'it holds bytes that are not valid text, which no text can match; match the text beside them, or use a line range';
  }
  if (line.includes('\r') && !sought.includes('\r')) return 'it holds a carriage return (\\r) of its own';
  if (alike((text) => text.trimEnd())) return 'the whitespace at its end differs';
  if (alike(composed)) return 'its accents are in another Unicode form (NFC or NFD)';
  if (alike(plainPunctuation)) return describeLookAlike(line, sought);
  if (alike(withoutSpace)) return describeWhitespace(line, sought);
  if (alike((text) => text.toLowerCase())) return 'the letter case differs';
  if (/^\s*\d+[|:\t]/.test(sought) && fits(line, sought.replace(/^\s*\d+[|:\t]/, ''))) {
    return 'your text begins with a line number, which is not in the file';
  }
  return alike(gist) ? 'its spacing, case or punctuation differs' : 'its wording differs';
}

function describeWhitespace(line: string, sought: string): string {
  if (line.includes('\t') !== sought.includes('\t')) {
    return line.includes('\t')
      ? 'the file has a tab where you sent spaces'
      : 'the file has spaces where you sent a tab';
  }
  const [has, sent] = [indentOf(line), indentOf(sought)];
  return has === sent ? 'the spacing within it differs' : `it is indented by ${has}, and yours by ${sent}`;
}

function indentOf(line: string): string {
  const indent = line.slice(0, line.length - line.trimStart().length);
  const tabs = indent.split('\t').length - 1;
  const amounts = Object.entries({ tab: tabs, space: indent.length - tabs }).filter(([, count]) => count > 0);
  return amounts.map(([unit, count]) => plural(count, unit)).join(' and ') || 'nothing';
}

function describeLookAlike(line: string, sought: string): string {
  const onlyIn = (text: string, other: string): string | undefined =>
    text.match(/[^\t -~]/gu)?.find((character) => !other.includes(character));
  const inFile = onlyIn(line, sought);
  const code = (inFile ?? onlyIn(sought, line))?.codePointAt(0);
  if (code === undefined) return 'a look-alike or invisible character differs';
  const name = `U+${code.toString(16).toUpperCase().padStart(4, '0')}`;
  return `${inFile ? 'the file' : 'your text'} has the look-alike or invisible character ${name}`;
}
