import { readdir } from 'node:fs/promises';
import { posix } from 'node:path';
import type { Project } from '../projects/project.js';

/** The path that a missing one would be on Windows or macOS, which ignore letter case, if the caller may use it. */
export async function otherSpelling(project: Project, given: string): Promise<string | undefined> {
  let found = '.';
  try {
    for (const part of posix.normalize(given.replaceAll('\\', '/')).split('/')) {
      const names = await readdir((await project.resolve(found)).real);
      const name = names.includes(part) ? part : names.find((other) => other.toLowerCase() === part.toLowerCase());
      if (name === undefined) return undefined;
      found = posix.join(found, name);
    }
    return (await project.resolve(found)).exists ? found : undefined;
  } catch {
    return undefined;
  }
}
