import { readFileSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { isWithin } from '../../../files/is-within.js';
import { look } from '../../../files/stamp.js';
import { entriesIn } from '../machine/toolchains.js';
import { realOf } from '../mounts.js';

const MAX_POINTER_BYTES = 8192;

/** All are real paths. */
export interface Checkout {
  top: string;
  gitDir: string;
  /** The repository that a linked worktree shares. For any other checkout, `gitDir`. */
  store: string;
}

/** The top of the checkout that a project is a part of. A home folder that is kept in Git does not count. */
export function topAround(root: string, home: string): string {
  for (let folder = root; !isWithin(folder, home) && folder !== '/tmp'; folder = dirname(folder))
    if (look(join(folder, '.git'))) return folder;
  return root;
}

/** A `.git` that leads out of `area` is believed only if the repository points back, or a person made it. */
export function checkoutAt(
  dotGit: string,
  area: string,
  trusts: (link: string, target: string) => boolean,
): Checkout | undefined {
  const gitDir = look(dotGit)?.isDirectory() ? realOf(dotGit) : pointer(dotGit, 'gitdir: ');
  if (gitDir === undefined) return undefined;
  const isLinked = basename(dirname(gitDir)) === 'worktrees' && gitDir !== dotGit;
  const checkout = { top: dirname(dotGit), gitDir, store: isLinked ? dirname(dirname(gitDir)) : gitDir };
  if (isWithin(area, checkout.store) || (isLinked && checkoutOf(gitDir) === dotGit)) return checkout;
  return look(join(gitDir, 'HEAD')) && trusts(dotGit, gitDir) ? checkout : undefined;
}

/** The `.git` file of the worktree that a folder under `worktrees` is for, if that still exists. */
export function checkoutOf(adminDir: string): string | undefined {
  return pointer(join(adminDir, 'gitdir'));
}

/** A repository's folder and those of its submodules, whose names may hold slashes. */
export function repositoriesIn(folder: string, isRepository = true): string[] {
  const entries = entriesIn(folder);
  const isOne = isRepository || entries.some((entry) => entry.isFile() && /^(?:HEAD|config)$/.test(entry.name));
  const below = entries.filter((entry) => entry.isDirectory() && (!isOne || entry.name === 'modules'));
  return [...(isOne ? [folder] : []), ...below.flatMap(({ name }) => repositoriesIn(join(folder, name), false))];
}

function pointer(file: string, prefix = ''): string | undefined {
  const stats = look(file, { follow: false });
  const text = stats?.isFile() && stats.size < MAX_POINTER_BYTES ? readFileSync(file, 'utf8') : '';
  return text && text.startsWith(prefix) ? realOf(resolve(dirname(file), text.slice(prefix.length).trim())) : undefined;
}
