import { constants } from 'node:fs';
import { delimiter, isAbsolute, join, resolve } from 'node:path';
import { access } from '../files/quick-fs.js';
import { look } from '../files/stamp.js';

/** Returns the absolute folders of a PATH. */
export function pathFolders(path = process.env.PATH ?? ''): string[] {
  return path.split(delimiter).filter((folder) => isAbsolute(folder));
}

export async function findProgram(name: string, folders = pathFolders()): Promise<string | undefined> {
  for (const folder of folders) {
    const path = join(folder, name);
    const usable = await access(path, constants.X_OK).then(
      () => true,
      () => false,
    );
    if (usable) return path;
  }
  return undefined;
}

/** Behind a wrapper, a program that cannot start would pass for one that ran and failed. It may be under any of `roots`. */
export function requireProgram(name: string, cwd: string, path = '/usr/bin:/bin', roots: string[]): void {
  const places = name.includes('/')
    ? [resolve(cwd, name)]
    : path.split(delimiter).map((folder) => resolve(cwd, folder, name));
  let problem = "was not found (is it on the runner's PATH?)";
  for (const place of roots.flatMap((root) => places.map((some) => join(root, some)))) {
    const stats = look(place) ?? look(place, { follow: false });
    if (stats && !stats.isDirectory() && stats.mode & 0o111) return;
    if (stats) problem = 'is not executable';
  }
  throw new Error(`${name.slice(0, 200)} ${problem}`);
}

export async function defaultShell(path?: string): Promise<'bash' | 'sh'> {
  return (await findProgram('bash', pathFolders(path))) ? 'bash' : 'sh';
}
