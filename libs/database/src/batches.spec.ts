import { afterEach, beforeEach, expect, jest, test } from '@jest/globals';
import { Batches } from './batches.js';

let written, batches;
const linger = (items) => Promise.all([...items].map((item) => batches.add(item, 30)));

beforeEach(() => {
  jest.useFakeTimers();
  written = [];
  batches = new Batches(async (items) => void written.push(items.join('')), 4);
});
afterEach(() => void jest.useRealTimers());

test('items that may linger are written together when the first has waited long enough', async () => {
  batches.add('a', 30);
  await jest.advanceTimersByTimeAsync(29);
  batches.add('b', 30);
  expect(written).toEqual([]);
  await jest.advanceTimersByTimeAsync(1);
  expect(written).toEqual(['ab']);
});

test.each([
  ['an item that is waited for', () => batches.add('c'), ['abc']],
  ['a full batch', () => linger('cd'), ['abcd']],
  ['a reader', () => batches.settled(), ['ab']],
  ['a reader behind a full batch', () => Promise.all([linger('cde'), batches.settled()]), ['abcd', 'e']],
])('%s does not wait for them, and the order is kept', async (_, act, expected) => {
  linger('ab');
  await act();
  expect(written).toEqual(expected);
});
