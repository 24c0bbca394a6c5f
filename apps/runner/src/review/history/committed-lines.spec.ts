import { expect, test } from '@jest/globals';
import { committedLines } from './committed-lines.js';

test.each([
  ['no change', '', [4, 6], [4, 6]],
  ['a change below', '@@ -9 +9,4 @@', [4, 6], [4, 6]],
  ['lines added above', '@@ -0,0 +1,2 @@', [4, 6], [2, 4]],
  ['lines removed just above', '@@ -4,3 +3,0 @@', [4, 6], [7, 9]],
  ['lines removed just below', '@@ -7,3 +6,0 @@', [4, 6], [4, 6]],
  ['lines added inside', '@@ -4,0 +5 @@', [4, 6], [4, 5]],
  ['a changed line stands for those that it replaced', '@@ -5,3 +5 @@', [5, 5], [5, 7]],
  ['several changes', '@@ -1 +0,0 @@\n-a\n@@ -3,0 +3,5 @@', [8, 9], [4, 5]],
  ['only added lines', '@@ -3,0 +4,5 @@', [4, 6], undefined],
])('%s', (_, diff, [start, end], expected) => {
  expect(committedLines({ start, end }, diff)).toEqual(expected && { start: expected[0], end: expected[1] });
});
