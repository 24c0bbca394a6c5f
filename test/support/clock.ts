import { expect } from '@jest/globals';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { eventually } from './eventually.js';
import { folder } from './folders.js';

/** Processes that start with `env` follow this clock. They read it when they start, and at each `sweep`. */
export function movableClock() {
  const file = join(folder({ offset: '0' }), 'offset');
  const module = new URL(`./movable-clock.mjs?file=${file}`, import.meta.url);
  return {
    env: { NODE_OPTIONS: `--import=${module.href}`, FARHAND_LOG_LEVEL: 'debug' },
    setAhead: (ms: number) => writeFileSync(file, String(ms)),
  };
}

export const sweepsOf = (program): number => program.log().split('Swept.').length - 1;

/** Has a server or a runner on a movable clock do its hourly work now. */
export async function sweep(program) {
  const before = sweepsOf(program);
  process.kill(program.pid, 'SIGUSR2');
  await eventually(() => expect(sweepsOf(program)).toBeGreaterThan(before));
}
