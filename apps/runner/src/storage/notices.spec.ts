import { DAY_MS } from '@farhand/protocol';
import { afterEach, beforeEach, expect, jest, test } from '@jest/globals';
import { Logger } from '@nestjs/common';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { RunnerConfig } from '../config/runner-config.js';
import { Notices } from './notices.js';

let dataDir: string;

/** Each call is a runner that has just started. */
function isDue(day: number, { noticeDays = 7, usedOn = 0 } = {}): boolean {
  jest.spyOn(Date, 'now').mockReturnValue(day * DAY_MS);
  const announcement = { noticeMs: noticeDays * DAY_MS, usedAt: usedOn * DAY_MS, describe: (date: string) => date };
  return new Notices({ dataDir } as RunnerConfig).announce('thing', announcement);
}

beforeEach(() => {
  Logger.overrideLogger(false);
  dataDir = mkdtempSync(join(tmpdir(), 'farhand-notices-'));
});

afterEach(() => {
  jest.restoreAllMocks();
  rmSync(dataDir, { recursive: true });
});

test('a notice runs from its first announcement, across restarts', () => {
  expect([isDue(100), isDue(106), isDue(107)]).toEqual([false, false, true]);
});

test('a use that no sweep saw starts it again', () => {
  expect([isDue(100), isDue(200, { usedOn: 101 }), isDue(207, { usedOn: 101 })]).toEqual([false, false, true]);
});

test('a shorter notice brings the date forward, and is itself given in full', () => {
  expect([isDue(100, { noticeDays: 30 }), isDue(110), isDue(116), isDue(117)]).toEqual([false, false, false, true]);
});

test('a damaged file starts it again', () => {
  isDue(100);
  writeFileSync(join(dataDir, 'notices.json'), '{"warn');
  expect([isDue(200), isDue(207)]).toEqual([false, true]);
});
