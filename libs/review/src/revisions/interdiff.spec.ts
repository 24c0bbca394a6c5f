import { expect, test } from '@jest/globals';
import { createPatch } from 'diff';
import { formatHunks, hunksBetween, isTouched } from './interdiff.js';

const OPENING = 'a\nb\nc\nd\ne\nf\n';
const version = (content: string) => ({
  file: { path: 'x', status: 'modified', additions: 1, deletions: 1, key: content } as const,
  text: { diff: createPatch('x', OPENING, content), isCut: false, content },
});
const EARLIER = version('a\nb\nC\nD\ne\nf\n');

test.each([
  ['a\nb\nC\nd\ne\nf\n', true],
  ['a\nb\nnew\nC\nD\ne\nf\n', true],
  ['a\nb\nC\nD\nnew\ne\nf\n', true],
  ['a\nB\nC\nD\nE\nf\n', false],
  ['a\nnew\nb\nC\nD\ne\nnew\nf\n', false],
  [undefined, true],
])('lines 3 and 4 are touched by %j: %s', (later, expected) => {
  const place = { path: 'x', side: 'after', line: 3, end_line: 4, quote: '' } as const;
  expect(isTouched(place, EARLIER, later === undefined ? undefined : version(later))).toBe(expected);
});

test('a file that one revision lacks is compared with how the session found it', () => {
  expect(formatHunks(hunksBetween(EARLIER, undefined, 0))).toBe('@@ -3,2 +3,2 @@\n-C\n-D\n+c\n+d\n');
  expect(hunksBetween({ ...EARLIER, text: { diff: '', isCut: true } }, EARLIER)).toBeUndefined();
});
