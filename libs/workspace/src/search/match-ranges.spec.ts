import { expect, it } from '@jest/globals';
import { rangesAround, takeInTurn } from './match-ranges.js';

it('gives every query a match before any has a second', () => {
  expect(takeInTurn([['a1', 'a2', 'a3'], [], ['c1', 'c2']], 3)).toEqual(['a1', 'c1', 'a2']);
});

it.each([
  ['starts no earlier than the file', ['a:2'], ['a:1-5']],
  ['joins ranges that touch', ['a:10', 'a:16'], ['a:8-19']],
  ['keeps apart those with a line between', ['a:10', 'a:17'], ['a:8-13', 'a:15-20']],
  ["joins a file's matches from several queries", ['b:12', 'a:10', 'b:10', 'b:10'], ['b:8-15', 'a:8-13']],
  ['counts from the end of a match that spans lines', ['a:10:30', 'a:12'], ['a:8-33']],
])('%s', (_, places, expected) => {
  const matches = places
    .map((place) => place.split(':'))
    .map(([path, line, end = line]) => ({ path, line: Number(line), end_line: Number(end) }));
  const ranges = rangesAround(matches, 2, 3);
  expect(ranges.map(({ path, start_line, limit }) => `${path}:${start_line}-${start_line + limit - 1}`)).toEqual(
    expected,
  );
});
