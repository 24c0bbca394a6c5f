import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { damaged, seeded } from '../../../../../test/support/fuzz.js';
import { parseDiff } from './parse-diff.js';

const lines = (diff: string) =>
  parseDiff(diff)
    .flat()
    .map(({ before, after, text }) => [before, after, text]);

test('lines that look like headers stay lines, with their numbers', () => {
  expect(
    lines('diff --git a/a b/a\nold mode 100644\n--- a/a\n+++ b/a\n@@ -4,2 +4,2 @@\n same\n--- comment\n+++ count\n'),
  ).toEqual([
    [undefined, undefined, 'old mode 100644'],
    [undefined, undefined, '@@ -4,2 +4,2 @@'],
    [4, 4, 'same'],
    [5, undefined, '-- comment'],
    [undefined, 5, '++ count'],
  ]);
});

test('carriage returns are kept only where they differ', () => {
  const texts = (diff: string) =>
    lines(`@@ -1 +1 @@\n${diff}`)
      .slice(1)
      .map(([, , text]) => text);
  expect(texts('-a\r\n+b\r\n c\n\\ No newline at end of file\n')).toEqual(['a', 'b', 'c', 'No newline at end of file']);
  expect(texts('-a\r\n+a\n')).toEqual(['a\r', 'a']);
});

test('every line of a damaged hunk is shown', () => {
  const hunks = damaged([' same\n-old\n+new\n\\ No newline at end of file\n@@ -9 +9 @@ f\n-a\n+b'], '\n@@', '\n--- ');
  const property = fc.property(hunks, (hunk) => {
    expect(lines(`@@ -1,2 +1,2 @@\n${hunk}\n`)).toHaveLength(1 + hunk.split('\n').length);
  });
  fc.assert(property, seeded(300));
});
