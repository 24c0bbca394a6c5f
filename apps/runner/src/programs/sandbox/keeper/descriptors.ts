// Confined commands run while the next one's mounts are made, and could swap any folder of theirs for a link. So
// every path is opened a name at a time, following none, and is then known only by its descriptor.
import {
  chmodSync,
  closeSync,
  constants,
  fstatSync,
  lstatSync,
  mkdirSync,
  openSync,
  readlinkSync,
  renameSync,
  statSync,
  symlinkSync,
} from 'node:fs';

/** Linux's `O_PATH`, which Node does not name. With it, a link is opened as itself. */
const PATH_ONLY = 0o10000000;

/** Opens an absolute path, taking the folder `base` for the root. */
export function openBeneath(base: string, path: string): number {
  return descend(base, path, () => undefined);
}

/** As `openBeneath`, but nothing if the path is not there. */
export function findBeneath(base: string, path: string): number | undefined {
  try {
    return openBeneath(base, path);
  } catch (error) {
    if (['ENOENT', 'ENOTDIR'].includes((error as NodeJS.ErrnoException).code ?? '')) return undefined;
    throw error;
  }
}

export function isFolder(descriptor: number): boolean {
  return fstatSync(descriptor).isDirectory();
}

/** Makes a place to mount on, or a link, in a folder of the sandbox's own. What a command left in the way is moved aside. */
export function makeMountPoint(base: string, path: string, shape: 'folder' | 'file' | { link: string }): void {
  const made = descend(base, path, (folder, name, isLast) => {
    const entry = `${folder}/${name}`;
    const wanted = isLast ? shape : 'folder';
    chmodSync(folder, statSync(folder).mode | 0o700);
    const found = lstatSync(entry, { throwIfNoEntry: false });
    if (found?.isDirectory() ? wanted === 'folder' : found?.isFile() && wanted === 'file') return;
    if (found?.isSymbolicLink() && typeof wanted === 'object' && readlinkSync(entry) === wanted.link) return;
    if (found) renameSync(entry, `${entry}.${Date.now()}`);
    if (wanted === 'folder') mkdirSync(entry);
    else if (wanted === 'file') closeSync(openSync(entry, 'wx'));
    else symlinkSync(wanted.link, entry);
  });
  closeSync(made);
}

function descend(base: string, path: string, before: (folder: string, name: string, isLast: boolean) => void): number {
  const names = path.split('/').filter(Boolean);
  let descriptor = openSync(base, PATH_ONLY);
  for (const [at, name] of names.entries()) {
    const parent = descriptor;
    const isLast = at === names.length - 1;
    try {
      before(`/proc/self/fd/${parent}`, name, isLast);
      const flags = PATH_ONLY | constants.O_NOFOLLOW | (isLast ? 0 : constants.O_DIRECTORY);
      descriptor = openSync(`/proc/self/fd/${parent}/${name}`, flags);
    } finally {
      closeSync(parent);
    }
  }
  return descriptor;
}
