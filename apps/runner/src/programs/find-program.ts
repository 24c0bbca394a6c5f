import { constants } from 'node:fs';
import { delimiter, isAbsolute, join } from 'node:path';
import { access } from '../files/quick-fs.js';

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

export async function defaultShell(path?: string): Promise<'bash' | 'sh'> {
  return (await findProgram('bash', pathFolders(path))) ? 'bash' : 'sh';
}
