import type { EditedFile } from '@farhand/protocol';
import { posix } from 'node:path';
import { stat } from '../files/quick-fs.js';
import type { Project } from '../projects/project.js';

const RULE_FILES = ['AGENTS.md', 'agents.md', 'CLAUDE.md'];
const MAX_NAMED = 8;

/** Warns of rule files in the folders that an edit touches. Opening a session names only those of the root. */
export async function folderRuleWarnings(project: Project, files: EditedFile[]): Promise<string[]> {
  const touched = files
    .filter(({ changed }) => changed)
    .flatMap(({ path, to_path }) => [path, to_path ?? path])
    .map((path) => posix.normalize(path));
  const folders = new Set<string>();
  for (const path of touched)
    for (let folder = posix.dirname(path); folder !== '.' && folder !== '/'; folder = posix.dirname(folder))
      folders.add(folder);
  const found = await Promise.all([...folders].sort().map((folder) => ruleFileIn(project, folder)));
  const rules = found.filter((path) => path !== undefined).filter((path) => !touched.includes(path));
  if (rules.length === 0) return [];
  return [`These files have rules of their own. Read ${rules.slice(0, MAX_NAMED).join(', ')} if you have not.`];
}

/** The edit has landed by now, so nothing here may fail it. */
async function ruleFileIn(project: Project, folder: string): Promise<string | undefined> {
  for (const path of RULE_FILES.map((name) => `${folder}/${name}`)) {
    const isReadable = await stat(posix.join(project.root, path))
      .then(async (stats) => stats.isFile() && (await project.resolve(path)).exists)
      .catch(() => false);
    if (isReadable) return path;
  }
  return undefined;
}
