import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { Project } from '../../projects/project.js';

/** Installed packages are large, and their `.pem` files are certificate bundles that tools need. */
const DEPENDENCY_FOLDERS = new Set(['node_modules', 'site-packages']);
const CACHE_MARKER = 'CACHEDIR.TAG';

/** Project-relative paths. */
export interface Survey {
  secrets: string[];
  /** Each `.git`, folder or file. */
  repositories: string[];
}

export async function surveyProject({ root, secrets }: Project): Promise<Survey> {
  const survey: Survey = { secrets: [], repositories: [] };
  const visit = async (folder: string): Promise<void> => {
    // What the runner's account cannot list, it cannot list for a command either.
    const entries = await readdir(join(root, folder), { withFileTypes: true }).catch(() => []);
    const isCache = folder !== '' && entries.some(({ name }) => name === CACHE_MARKER);
    const below: string[] = [];
    for (const entry of entries) {
      const path = join(folder, entry.name);
      if (entry.name === '.git') survey.repositories.push(path);
      else if (secrets.hides(path)) survey.secrets.push(path);
      else if (entry.isDirectory() && !isCache && !DEPENDENCY_FOLDERS.has(entry.name)) below.push(path);
    }
    await Promise.all(below.map(visit));
  };
  await visit('');
  return survey;
}
