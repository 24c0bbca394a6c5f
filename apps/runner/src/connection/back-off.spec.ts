import { expect, test } from '@jest/globals';
import { backOffMs } from './back-off.js';

test('the delay doubles up to ten seconds, spread over its upper half', () => {
  const ranges = [0, 1, 2, 6, 5000].map((failures) => [backOffMs(failures, 0), backOffMs(failures, 1)]);
  expect(ranges).toEqual([
    [100, 200],
    [200, 400],
    [400, 800],
    [5000, 10_000],
    [5000, 10_000],
  ]);
});
