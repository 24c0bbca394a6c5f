import { errorCode } from '@farhand/protocol';
import { type Stats, accessSync, constants, lstatSync } from 'node:fs';
import { type RawPath, onDisk } from '../git/raw-path.js';
import { inTurns } from '../pacing/turns.js';

export interface SurveyedFile {
  path: RawPath;
  stats: Pick<Stats, 'size' | 'mode' | 'mtimeMs' | 'ctimeMs'>;
  readable: boolean;
  /** Differs after any later change. Absent if the file changed within the current tick of its clock. */
  stamp?: string;
  /** Its last change is old enough for Git, which compares whole seconds, to notice the next. */
  settled: boolean;
}

/** The kernel stamps files from a clock that lags by up to a tick, and FAT keeps only even seconds. */
export const CLOCK_TICK_MS = 20;
export const COARSEST_TICK_MS = 2000;

const OUT_OF_REACH = new Set(['ENOENT', 'ENOTDIR', 'EACCES', 'EPERM', 'ELOOP', 'ENAMETOOLONG']);

/**
 * Those of the paths that are now files or links, and not behind a link. Git gives up a whole update over one path
 * that is anything else. The calls are synchronous because a promise for each costs several times the call itself.
 */
export async function survey(root: string, paths: Iterable<RawPath>): Promise<SurveyedFile[]> {
  const folders = new Map<RawPath, boolean>();
  const isInRealFolder = (path: RawPath): boolean => {
    if (!path.includes('/')) return true;
    const folder = path.slice(0, path.lastIndexOf('/'));
    const real = folders.get(folder) ?? (isInRealFolder(folder) && lstat(onDisk(root, folder))?.isDirectory() === true);
    folders.set(folder, real);
    return real;
  };
  const startedAt = Date.now();
  const files: SurveyedFile[] = [];
  await inTurns(paths, (path) => {
    const found = isInRealFolder(path) ? lstat(onDisk(root, path)) : undefined;
    if (!found || !(found.isFile() || found.isSymbolicLink())) return;
    const { size, mode, ino, mtimeMs, ctimeMs } = found;
    const readable = found.isSymbolicLink() || isReadable(onDisk(root, path));
    const age = startedAt - ctimeMs;
    const settled = age > COARSEST_TICK_MS;
    const isFinelyStamped = ctimeMs % 1000 !== 0;
    const stamp =
      settled || (isFinelyStamped && age > CLOCK_TICK_MS) ? `${ino} ${size} ${mtimeMs} ${ctimeMs}` : undefined;
    files.push({ path, stats: { size, mode, mtimeMs, ctimeMs }, readable, stamp, settled });
  });
  return files;
}

/** Nothing for a path that is gone or out of reach. */
export function lstat(path: string | Buffer): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch (error) {
    if (OUT_OF_REACH.has(errorCode(error) ?? '')) return undefined;
    throw error;
  }
}

function isReadable(path: string | Buffer): boolean {
  try {
    accessSync(path, constants.R_OK);
    return true;
  } catch {
    return false;
  }
}
