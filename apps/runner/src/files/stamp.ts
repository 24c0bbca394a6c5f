import { type Stats, lstatSync, statSync } from 'node:fs';

/** File times move in ticks, so a second change within one would leave the stamp as it was. */
const TICK_MS = 20;

/** Nothing if the path is missing or out of reach. */
export function look(path: string, { follow = true } = {}): Stats | undefined {
  try {
    return (follow ? statSync : lstatSync)(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/** Text that differs once a file or a folder's list has changed. One that changed just now never matches again. */
export function stampOf(stats: Stats | undefined): string {
  if (!stats) return 'absent';
  const isFresh = Math.abs(Date.now() - stats.ctimeMs) < TICK_MS;
  return `${stats.ino} ${stats.size} ${stats.ctimeMs} ${isFresh ? performance.now() : ''}`;
}

/** Results that are worked out from files, each kept until one of its files changes. */
export class FileMemo<Value> {
  private readonly kept = new Map<string, { stamps: Map<string, string>; value: Value }>();

  /** `work` passes each file to `reads` before it reads it. */
  async get(key: string, work: (reads: (path: string) => void) => Value | Promise<Value>): Promise<Value> {
    const known = this.kept.get(key);
    if (known && [...known.stamps].every(([path, stamp]) => stampOf(look(path)) === stamp)) return known.value;
    const stamps = new Map<string, string>();
    const value = await work((path) => stamps.set(path, stampOf(look(path))));
    this.kept.set(key, { stamps, value });
    return value;
  }
}
