// What a commit does beside its files. None of it is journalled: it loses no content, and can be done again.
import { join } from 'node:path';
import { chmod, mkdir, rmdir } from '../../files/quick-fs.js';
import { attributesOf, hasRealParent, statEntry } from './disk.js';

/** Sets the modes of those paths that exist, outermost first, and returns the modes that they had. */
export async function setModes(root: string, modes: ReadonlyMap<string, number>): Promise<Map<string, number>> {
  const earlier = new Map<string, number>();
  for (const [name, mode] of [...modes].sort(([a], [b]) => a.length - b.length)) {
    const path = join(root, name).replace(/\/$/, '');
    const stats = (await hasRealParent(path)) ? await statEntry(path) : undefined;
    if (!stats || stats.isSymbolicLink() || stats.isDirectory() !== name.endsWith('/')) continue;
    if (attributesOf(stats).mode === mode) continue;
    await chmod(path, mode);
    earlier.set(name, attributesOf(stats).mode);
  }
  return earlier;
}

/** Makes the folders among `modes`, whose names end with a slash. One whose name a file has taken is left out. */
export async function makeFolders(root: string, modes: ReadonlyMap<string, number>): Promise<void> {
  const folders = [...modes].filter(([name]) => name.endsWith('/')).sort(([a], [b]) => a.length - b.length);
  for (const [name] of folders) {
    const path = join(root, name.slice(0, -1));
    if (await hasRealParent(path)) await mkdir(path, { mode: 0o700 }).catch(() => undefined);
  }
  await setModes(root, new Map(folders));
}

/** Removes those of the folders that are empty. */
export async function prune(root: string, folders: Iterable<string>): Promise<void> {
  for (const folder of [...new Set(folders)].sort((a, b) => b.length - a.length)) {
    const path = join(root, folder);
    if (path !== root && (await hasRealParent(path))) await rmdir(path).catch(() => undefined);
  }
}
