import { DomainError, clip } from '@farhand/protocol';
import { access, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { fileError } from '../files/file-errors.js';
import { Git } from '../git/git.js';
import { findRepository } from '../git/repository.js';
import type { Project } from '../projects/project.js';

/** Where ripgrep is to look, and which ignore files bind it there. */
export interface SearchScope {
  project: Project;
  /** Relative to the root, with no link in it. */
  path: string;
  isFolder: boolean;
  bytes: number;
  flags: string[];
}

export async function searchScope(project: Project, given: string, includeIgnored: boolean): Promise<SearchScope> {
  const { path, real, realPath } = await project.resolve(given);
  const stats = await stat(real).catch((error: unknown) => {
    throw fileError(error, path);
  });
  if (!stats.isDirectory() && !stats.isFile()) {
    throw new DomainError('not_file', `${clip(path, 200)} is a pipe, socket or device.`, 'Name a file or a folder.');
  }
  const flags = includeIgnored ? ['--no-ignore'] : ['--glob=!node_modules/', ...(await gitignoreFlags(project.root))];
  return { project, path: realPath, isFolder: stats.isDirectory(), bytes: stats.size, flags };
}

/** Inside a repository the rules are Git's. A plain folder has its own .gitignore files, and none from above it. */
async function gitignoreFlags(root: string): Promise<string[]> {
  if (await exists(join(root, '.git'))) return [];
  if (!(await hasGitignoreAbove(root))) return ['--no-require-git'];
  if (await belongsToOuterRepository(root)) return [];
  const ownRules = (await exists(join(root, '.gitignore'))) ? ['--ignore-file=.gitignore'] : [];
  return ['--no-require-git', '--no-ignore-parent', ...ownRules];
}

async function hasGitignoreAbove(folder: string): Promise<boolean> {
  const parent = dirname(folder);
  return parent !== folder && ((await exists(join(parent, '.gitignore'))) || hasGitignoreAbove(parent));
}

/** A package of a monorepo does. A folder under a home directory whose dotfiles repository ignores `*` does not. */
async function belongsToOuterRepository(root: string): Promise<boolean> {
  const found = await findRepository(new Git(root)).catch(() => undefined);
  return found?.git !== undefined;
}

function exists(path: string): Promise<boolean> {
  return access(path).then(
    () => true,
    () => false,
  );
}
