import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { lstat, mkdir, readFile, readdir } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { isWithin, reachable } from '../../files/real-path.js';
import { type Mount, mountsAt } from './mounts.js';

/** Through these Git runs programs, or finds the configuration that names them. */
const CONTROL_FILES = ['hooks', 'config', 'config.worktree', 'commondir', 'gitdir'];

interface GitMounts {
  /** The project's repositories, which commits must be able to write. */
  stores: string[];
  controls: Mount[];
  /** Control files that do not exist. No mount can keep them so without creating them. */
  mustStayAbsent: string[];
}

/** Lets a command commit, and keeps it from planting something that Git would run later, outside the sandbox. */
export async function gitMounts(root: string, repositories: string[]): Promise<GitMounts> {
  const stores: string[] = [];
  const controls: string[] = [];
  for (const path of repositories.map((entry) => join(root, entry))) {
    const entry = await lstat(path).catch(() => undefined);
    if (entry?.isDirectory()) stores.push(path);
    else if (entry?.isFile()) controls.push(path);
  }
  const shared = await mainRepositoryOf(root);
  if (shared) stores.push(shared);
  // A missing folder could not be made read-only.
  for (const store of stores) await mkdir(join(store, 'hooks')).catch(() => undefined);

  const gitDirs = (await Promise.all(stores.map(gitDirsIn))).flat();
  const files = gitDirs.flatMap((dir) => CONTROL_FILES.map((name) => join(dir, name)));
  controls.push(...files, ...(stores.length > 0 ? await configuredControls(root) : []));
  // A link that a command left must not bring in a place that is otherwise hidden.
  const inReach = ({ path }: Mount): boolean => [root, ...stores].some((folder) => isWithin(folder, path));
  return {
    stores,
    controls: (await mountsAt(controls, 'protected')).filter(inReach),
    mustStayAbsent: gitDirs
      .filter((dir) => basename(dirname(dir)) !== 'worktrees')
      .map((dir) => join(dir, 'commondir'))
      .filter((file) => !existsSync(file)),
  };
}

/** For a linked worktree. Its `.git` file is believed only if the repository, which lies outside, points back. */
async function mainRepositoryOf(root: string): Promise<string | undefined> {
  const link = join(root, '.git');
  const gitDir = await pointer(link, 'gitdir: ');
  if (!gitDir || isWithin(root, gitDir) || basename(dirname(gitDir)) !== 'worktrees') return undefined;
  return (await pointer(join(gitDir, 'gitdir'))) === link ? dirname(dirname(gitDir)) : undefined;
}

async function pointer(file: string, prefix = ''): Promise<string | undefined> {
  const stats = await lstat(file).catch(() => undefined);
  const text = stats?.isFile() && stats.size < 8192 ? await readFile(file, 'utf8') : '';
  return text && text.startsWith(prefix)
    ? reachable(resolve(dirname(file), text.slice(prefix.length).trim()))
    : undefined;
}

/** A repository's folder, and those of its worktrees and submodules. A submodule's name may hold slashes. */
async function gitDirsIn(folder: string): Promise<string[]> {
  const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
  const isGitDir = entries.some(({ name }) => name === 'HEAD');
  const below = entries.filter(
    (entry) => entry.isDirectory() && (!isGitDir || /^(modules|worktrees)$/.test(entry.name)),
  );
  const nested = await Promise.all(below.map(({ name }) => gitDirsIn(join(folder, name))));
  return [...(isGitDir ? [folder] : []), ...nested.flat()];
}

/** The folder that `core.hooksPath` names, and every file that the configuration includes. */
async function configuredControls(root: string): Promise<string[]> {
  const options = { cwd: root, timeout: 20_000 };
  const { stdout } = await promisify(execFile)('git', ['config', '--list', '--show-origin', '-z'], options).catch(
    () => ({
      stdout: '',
    }),
  );
  const origins = [...stdout.matchAll(/(?:^|\0)file:([^\0]+)/g)];
  const hookFolders = [...stdout.matchAll(/\0core\.hookspath\n([^\0]+)/g)];
  const paths = [...origins, ...hookFolders].map(([, path = '']) => resolve(root, path));
  return [...new Set(paths)].filter((path) => path !== root);
}
