import { type Stats, accessSync, constants, lstatSync } from 'node:fs';
import { inTurns } from '../git/in-turns.js';
import { type RawPath, onDisk } from '../git/raw-path.js';
import { errorCode } from '../projects/file-errors.js';

export interface SurveyedFile {
  path: RawPath;
  stats: Pick<Stats, 'size' | 'mode' | 'ino' | 'mtimeMs' | 'ctimeMs'>;
  readable: boolean;
}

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
  const files: SurveyedFile[] = [];
  await inTurns(paths, (path) => {
    const found = isInRealFolder(path) ? lstat(onDisk(root, path)) : undefined;
    if (!found || !(found.isFile() || found.isSymbolicLink())) return;
    const { size, mode, ino, mtimeMs, ctimeMs } = found;
    const readable = found.isSymbolicLink() || isReadable(onDisk(root, path));
    files.push({ path, stats: { size, mode, ino, mtimeMs, ctimeMs }, readable });
  });
  return files;
}

function lstat(path: string | Buffer): Stats | undefined {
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
