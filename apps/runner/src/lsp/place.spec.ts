import { expect, it } from '@jest/globals';
import { Masks } from '../masking/masks.js';
import type { Project } from '../projects/project.js';
import { typescript } from './languages/typescript.js';
import { offsetOfPlace } from './place.js';
import { Source } from './source.js';

function columnOf(text: string, place) {
  const source = new Source(
    { root: '/p' } as Project,
    typescript,
    'a.ts',
    Buffer.from(`\ufeff// total\r\n${text}\r\n`),
  );
  return source.pointAt(offsetOfPlace(source, { line: 2, ...place }, new Masks([]))).column;
}

it.each([
  ['subtotal + total_2 + $total + total', { symbol: 'total' }, 31],
  ['"😀" + total', { symbol: 'total' }, 7],
  ['total = cart.total', { symbol: 'cart.total' }, 14],
  ['total = cart.total', { symbol: 'total', column: 16 }, 14],
  ['total = this.#total', { symbol: '#total' }, 15],
  ['total = total(1)', { symbol: 'total(' }, 9],
  ['cafe + cafe\u0301', { symbol: 'café' }, 8],
  ['cafe\u0301 + cafe', { symbol: 'cafe' }, 9],
  ['a + $', { symbol: '$' }, 5],
  ['a + b', { column: 3 }, 3],
])('in %j, %j is at column %d', (text, place, column) => {
  expect(columnOf(text, place)).toBe(column);
});

it.each([
  ['  return subtotal;', { symbol: 'total' }, 'Line 2 of a.ts has no "total". It reads: return subtotal;'],
  ['Total', { symbol: 'total' }, 'has no "total"'],
  ['axb', { symbol: 'a.b' }, 'has no "a.b"'],
  ['{ total: total }', { symbol: 'total' }, 'has "total" at column 3, 10.'],
  ['net + total', { symbol: 'total', column: 1 }, 'has "total" at column 7.'],
  ['a+'.repeat(50_000), { symbol: 'a' }, 'at column 1, 3, 5, 7, 9, 11, 13, 15, 17, 19, ….'],
])('refuses to guess (%#)', (text, place, message) => {
  expect(() => columnOf(text, place)).toThrow(message);
});
