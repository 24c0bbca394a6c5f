import { expect, test } from '@jest/globals';
import { setImmediate } from 'node:timers/promises';
import { Turns } from './turns.js';

test('work waits only for work that shares a key, and a failure passes the turn on', async () => {
  const turns = new Turns(60_000);
  const started = [];
  let fail;
  const first = turns.take(['a', 'b'], () => new Promise((_, reject) => (fail = reject)));
  await setImmediate();
  const others = [['b', 'c'], ['d']].map((keys) => turns.take(keys, () => Promise.resolve(started.push(keys.join()))));
  await setImmediate();
  expect(started).toEqual(['d']);
  fail(new Error('Failed'));
  await expect(first).rejects.toThrow('Failed');
  await Promise.all(others);
  expect(started).toEqual(['d', 'b,c']);
});

test('work that has waited too long is refused, and never runs', async () => {
  const turns = new Turns(1);
  let end;
  let hasRun = false;
  const first = turns.take(['a'], () => new Promise((resolve) => (end = resolve)));
  await expect(turns.take(['a'], () => Promise.resolve((hasRun = true)))).rejects.toThrow('queue of writes');
  end();
  await first;
  await turns.take(['a'], () => Promise.resolve());
  expect(hasRun).toBe(false);
});
