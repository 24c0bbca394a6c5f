import { createHash } from 'node:crypto';
import { readFile, readdir } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { z } from 'zod';
import { type RawPath, shown } from '../git/raw-path.js';
import { lstat } from './survey.js';

const MANIFEST = /(^|\/)(package\.json|pyproject\.toml)$/;
const MAX_PACKAGES = 500;
const BUILD_FOLDERS = ['dist', 'build', 'out'];
/** Each lists the versions that an installer has put in place, and is the same after the same install. */
const LEDGERS = ['.package-lock.json', '.pnpm/lock.yaml', '.yarn-integrity', '.yarn-state.yml'];
const MAX_LEDGER_BYTES = 32 * 1024 * 1024;

/** A folder of installed packages or of build output. What is removed from one leaves no other trace. */
export const Installation = z.object({ folder: z.string(), entries: z.int(), digest: z.string().optional() });
export type Installation = z.infer<typeof Installation>;

export async function listInstallations(root: string, source: ReadonlySet<RawPath>): Promise<Installation[]> {
  const manifests = [...source].filter((path) => MANIFEST.test(path));
  const found: Installation[] = [];
  for (const dir of [...new Set(['.', ...manifests.map((path) => posix.dirname(shown(path)))])].slice(
    0,
    MAX_PACKAGES,
  )) {
    const folders = [posix.join(dir, 'node_modules')];
    for (const lib of ['.venv/lib', 'venv/lib'].map((name) => posix.join(dir, name)))
      folders.push(...(await namesIn(root, lib)).map((python) => posix.join(lib, python, 'site-packages')));
    for (const folder of folders) found.push(await observe(root, folder));
    for (const folder of BUILD_FOLDERS.map((name) => posix.join(dir, name))) {
      const names = await namesIn(root, folder);
      // A build may make other files each time, so it only matters that there are some.
      if (names.length > 0 && !names.some((name) => source.has(`${folder}/${name}`)))
        found.push({ folder, entries: 1 });
    }
  }
  return found.filter(({ entries }) => entries > 0);
}

/** Whether any now holds other packages, and whether any holds less. */
export async function compareInstallations(
  root: string,
  earlier: Installation[],
): Promise<{ differ: boolean; lack: boolean }> {
  const pairs = await Promise.all(earlier.map(async (was) => ({ was, is: await observe(root, was.folder) })));
  return {
    differ: pairs.some(({ was, is }) => was.digest !== undefined && was.digest !== is.digest),
    lack: pairs.some(({ was, is }) => is.entries < was.entries),
  };
}

async function observe(root: string, folder: string): Promise<Installation> {
  const names = await namesIn(root, folder);
  const hash = createHash('sha256').update(names.join('/'));
  for (const path of LEDGERS.map((name) => join(root, folder, name))) {
    const stats = lstat(path);
    if (stats?.isFile() && stats.size <= MAX_LEDGER_BYTES) hash.update(await readFile(path).catch(() => ''));
  }
  return { folder, entries: names.length, digest: hash.digest('base64url') };
}

/** Without the caches that come and go among packages. */
async function namesIn(root: string, folder: string): Promise<string[]> {
  const names = await readdir(join(root, folder)).catch(() => []);
  return names.filter((name) => !/^(\.|__pycache__)/.test(name)).sort();
}
