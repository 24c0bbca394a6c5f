import { lstat } from 'node:fs/promises';
import { ifMissing } from '../files/file-errors.js';
import type { Git } from './git.js';
import { fields, onDisk, shown } from './raw-path.js';

/** The files that are marked skip-worktree or assume-unchanged. Git reports no change to them, whatever they hold. */
export async function unwatchedFiles(git: Git): Promise<string[]> {
  const marked = fields(await git.run(['ls-files', '-v', '-z'])).filter((entry) => /^[Sa-z] /.test(entry));
  const found: string[] = [];
  // A sparse checkout marks the files that it leaves out.
  for (const path of marked.map((entry) => entry.slice(2)))
    if (await lstat(onDisk(git.dir, path)).catch(ifMissing)) found.push(shown(path));
  return found;
}
