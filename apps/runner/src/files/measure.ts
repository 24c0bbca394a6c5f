import { type Stats, lstatSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { inTurns } from '../pacing/turns.js';

export interface Measure {
  /** On the disk. A file with several names counts in equal parts under each. */
  bytes: number;
  /** The latest time at which anything in it was written or put there, or 0. */
  changedAt: number;
  /** The deadline came first. */
  isPartial: boolean;
}

/** Of a file or a folder. It follows no link, and passes over what is gone or cannot be read. */
export async function measure(path: string, deadline = Infinity): Promise<Measure> {
  const total = { bytes: 0, changedAt: 0, isPartial: false };
  function* walk(): Generator<Stats> {
    const waiting = [path];
    for (let next = waiting.pop(); next !== undefined; next = waiting.pop()) {
      if ((total.isPartial = performance.now() > deadline)) return;
      const stats = statsOf(next);
      if (stats) yield stats;
      if (stats?.isDirectory()) for (const entry of entriesOf(next)) waiting.push(entry);
    }
  }
  await inTurns(walk(), (stats) => {
    total.bytes += Math.round((stats.blocks * 512) / (stats.isFile() ? stats.nlink : 1));
    // `mv`, `tar` and `cp -p` bring a file's old time of writing along.
    total.changedAt = Math.max(total.changedAt, stats.mtimeMs, stats.ctimeMs);
  });
  return total;
}

/** The paths in a folder, and none if it cannot be listed. */
export function entriesOf(folder: string): string[] {
  try {
    return readdirSync(folder).map((name) => join(folder, name));
  } catch {
    return [];
  }
}

function statsOf(path: string): Stats | undefined {
  try {
    return lstatSync(path);
  } catch {
    return undefined;
  }
}
