import { existsSync, readFileSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { statEntry } from '../../edits/transaction/disk.js';
import { withRealFile } from '../../edits/transaction/real-file.js';
import { isWithin } from '../../files/is-within.js';
import { reachable } from '../../files/real-path.js';
import { commonFolderOf } from '../../git/git-folder.js';
import { Git } from '../../git/git.js';
import { findRepository } from '../../git/repository.js';
import { deadline } from '../../pacing/time-limits.js';

const MAX_SETTINGS_BYTES = 1024 * 1024;
export const GIT_PATIENCE_MS = 10_000;

/** Where a project's repository is. */
export interface GitLocation {
  /** The absolute top of the working tree. */
  top: string;
  /** The Git directory of the project's checkout, from the project's root. Absent if it cannot be trusted. */
  own?: string;
}

/** A command can point `.git` anywhere, so a folder outside the project counts only if it points back. */
export async function locateGit(root: string): Promise<GitLocation> {
  let top = root;
  while (!existsSync(join(top, '.git')) && top !== dirname(top)) top = dirname(top);
  const stats = await statEntry(join(top, '.git'));
  const isInside = async (): Promise<boolean> =>
    (await findRepository(new Git(root, { signal: deadline(GIT_PATIENCE_MS) }))).git !== undefined;
  if (!stats || (top !== root && !(await isInside().catch(() => false)))) return { top: root, own: '.git' };
  if (stats.isDirectory()) return { top, own: relative(root, join(top, '.git')) };

  const follow = async (file: string, pattern: RegExp): Promise<string | undefined> => {
    const target = pattern.exec(await readSettings(file))?.[1];
    return target === undefined ? undefined : reachable(resolve(dirname(file), target));
  };
  const folder = await follow(join(top, '.git'), /^gitdir: (.+)/);
  if (folder === undefined || isWithin(commonFolderOf(folder), root)) return { top };
  const pointsBack =
    (await follow(join(folder, 'gitdir'), /^(.+)/)) === join(top, '.git') ||
    (commonFolderOf(folder) === folder && (await follow(join(folder, 'config'), /^\s*worktree = (.+)/m)) === top);
  return { top, own: pointsBack ? relative(root, folder) : undefined };
}

/** The text of a small file of Git's, or none if it is anything else. */
export function readSettings(path: string): Promise<string> {
  return withRealFile(path, ({ fd, stats }) => (stats.size > MAX_SETTINGS_BYTES ? '' : readFileSync(fd, 'utf8'))).catch(
    () => '',
  );
}
