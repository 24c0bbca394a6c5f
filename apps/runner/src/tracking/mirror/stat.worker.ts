// Looks at a share of a large project's paths, and answers with the positions of those that are not as they were seen.
import type { Stats } from 'node:fs';
import { parentPort } from 'node:worker_threads';
import { look } from '../../files/stamp.js';

export interface Question {
  root: string;
  /** Separated by NUL, since one string is much quicker to send than many. */
  paths: string;
  /** For each path: its ctime, mtime, size, inode and mode. */
  seen: Float64Array;
}

function isAsSeen(seen: Float64Array, at: number, { ctimeMs, mtimeMs, size, ino, mode }: Stats): boolean {
  return [ctimeMs, mtimeMs, size, ino, mode].every((value, index) => seen[at * 5 + index] === value);
}

parentPort?.on('message', ({ root, paths, seen }: Question) => {
  const changed: number[] = [];
  for (const [at, path] of paths.split('\0').entries()) {
    const stats = look(`${root}/${path}`, { follow: false });
    if (!stats || !isAsSeen(seen, at, stats)) changed.push(at);
  }
  parentPort?.postMessage(changed);
});
