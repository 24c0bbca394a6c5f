import { readdir } from 'node:fs/promises';
import { dirname, join, posix } from 'node:path';
import { inBatches } from '../pacing/batches.js';
import type { Project } from '../projects/project.js';
import type { HardLinks } from './entry.js';
import { statEntry } from './transaction/disk.js';

const MAX_EXAMINED = 20_000;

/**
 * A file's other names, provided that all of them are ordinary files of this project. Writing through to any
 * other, such as a package manager's shared store, would reach outside the root. The search is bounded.
 */
export async function twinsInProject(
  project: Project,
  path: string,
  { inode, count }: HardLinks,
): Promise<string[] | undefined> {
  const twins: string[] = [];
  const folders = new Set([dirname(path), '.']);
  let examined = 0;
  for (const folder of folders) {
    const entries = await readdir(join(project.root, folder), { withFileTypes: true }).catch(() => []);
    if ((examined += entries.length) > MAX_EXAMINED) return undefined;
    await inBatches(entries, async (entry) => {
      const other = posix.join(folder, entry.name);
      if (other === path || entry.name.toLowerCase() === '.git' || project.secrets.hides(other)) return;
      if (entry.isDirectory() && entry.name !== 'node_modules') folders.add(other);
      const stats = entry.isFile() ? await statEntry(join(project.root, other)).catch(() => undefined) : undefined;
      if (stats && `${stats.dev}:${stats.ino}` === inode) twins.push(other);
    });
    if (twins.length === count - 1) return twins.sort();
  }
  return undefined;
}
