import { escapeRegex } from '@farhand/protocol';
import ignore from 'ignore';
import type { Dirent } from 'node:fs';
import { lstat, readdir } from 'node:fs/promises';
import { basename } from 'node:path';
import { ifMissing } from '../files/file-errors.js';
import { type RawPath, fields, onDisk, shown } from './raw-path.js';
import type { Repository } from './repository.js';
import { submodules } from './submodules.js';
import { TOOL_CACHES } from './tool-caches.js';

/** A folder of one of these names holds source unless Git ignores all of it, and then an install or a build made it. */
const REBUILT = new Set(['dist', 'build', 'out', 'target', 'coverage', 'vendor', 'venv', '.cache', '.pnpm-store']);
const CACHES = ignore({ allowRelativePaths: true }).add(TOOL_CACHES);

/** Asking `CACHES` about every file of a project would take longer than reading them. */
const MAY_BE_CACHE = new RegExp(
  `(${TOOL_CACHES.map((name) => escapeRegex(name.replace(/^.*\*/, ''))).join('|')})$`,
  'i',
);

/** Whether an untracked path is a cache by its name. A folder's ends with a slash. */
export function isCacheByName(path: string): 'always' | 'if ignored' | 'never' {
  if (MAY_BE_CACHE.test(`/${path}`) && CACHES.ignores(path)) return 'always';
  return path.endsWith('/') && REBUILT.has(basename(path)) ? 'if ignored' : 'never';
}

/** The files that Git ignores and that nothing would make again, such as a database or an `.env`. */
export async function ignoredData(top: Repository): Promise<string[]> {
  const found = new Set<string>();
  for (const { git, mount } of [top, ...(await submodules(top))]) {
    // It names a folder only if a pattern does, and not because all that it holds happens to be ignored.
    const status = await git.run([
      'status',
      '--porcelain',
      '-z',
      '--no-renames',
      '--untracked-files=all',
      '--ignored=matching',
    ]);
    for (const entry of fields(status).filter((entry) => entry.startsWith('!! ')))
      for await (const file of dataAt(git.dir, entry.slice(3))) found.add(shown(mount + file));
  }
  return [...found];
}

/** A folder's path ends with a slash. */
async function* dataAt(root: string, path: RawPath, isNamed = true): AsyncGenerator<RawPath> {
  const isCache = CACHES.ignores(path);
  if (!path.endsWith('/')) {
    // A link, such as one to shared dependencies, holds no data of its own.
    if (!isCache && (await lstat(onDisk(root, path)).catch(ifMissing))?.isFile()) yield path;
    return;
  }
  const entries = await entriesAt(root, path);
  if (isCache || (isNamed && REBUILT.has(basename(path))) || entries.some(({ name }) => name === 'CACHEDIR.TAG'))
    return yield* repositoriesAt(root, path);
  for (const entry of entries) {
    yield* dataAt(root, path + entry.name + (entry.isDirectory() ? '/' : ''), false);
  }
}

/** A clone among installed dependencies may hold someone's own commits. */
async function* repositoriesAt(root: string, folder: RawPath): AsyncGenerator<RawPath, void> {
  const folders = (await entriesAt(root, folder)).filter((entry) => entry.isDirectory());
  if (folders.some(({ name }) => name === '.git')) yield folder;
  else for (const { name } of folders) yield* repositoriesAt(root, `${folder}${name}/`);
}

async function entriesAt(root: string, folder: RawPath): Promise<Dirent[]> {
  return (await readdir(onDisk(root, folder), { withFileTypes: true, encoding: 'latin1' }).catch(ifMissing)) ?? [];
}
