import { readdir } from 'node:fs/promises';
import { basename, join } from 'node:path';
import type { Project } from '../../projects/project.js';

/** Installed packages are large, and their `.pem` files are certificate bundles that tools need. */
const DEPENDENCY_FOLDERS = new Set(['node_modules', 'site-packages']);

/** Project-relative paths. */
interface Survey {
  secrets: string[];
  /** Each `.git`, folder or file. */
  repositories: string[];
}

export async function surveyProject({ root, secrets }: Project): Promise<Survey> {
  const survey: Survey = { secrets: [], repositories: [] };
  const visit = async (folder: string): Promise<void> => {
    const entries = await readdir(join(root, folder), { withFileTypes: true }).catch(() => undefined);
    // A command could close a folder to the survey, and open it again for itself.
    if (!entries) return void survey.secrets.push(folder);
    if (basename(folder) === 'target' && entries.some(({ name }) => name === 'CACHEDIR.TAG')) return;
    const below: string[] = [];
    for (const entry of entries) {
      const path = join(folder, entry.name);
      if (entry.name === '.git') survey.repositories.push(path);
      else if (secrets.hides(path)) survey.secrets.push(path);
      else if (entry.isDirectory() && !DEPENDENCY_FOLDERS.has(entry.name)) below.push(path);
    }
    await Promise.all(below.map(visit));
  };
  await visit('');
  return survey;
}
