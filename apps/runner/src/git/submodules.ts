import { LruCache } from '@farhand/protocol';
import { join } from 'node:path';
import { ifMissing } from '../files/file-errors.js';
import { isSettled, versionOf } from '../files/open-file.js';
import { stat } from '../files/quick-fs.js';
import type { Git } from './git.js';
import type { RawPath } from './raw-path.js';
import { type Repository, findRepository, realFolder } from './repository.js';

const REMEMBERED_INDEXES = 200;
const submodulesByIndex = new LruCache<RawPath[]>(REMEMBERED_INDEXES);

/** The paths of the submodules in the output of `ls-files --stage -z`, with or without `-t`. */
export function submodulePaths(staged: Buffer): RawPath[] {
  if (!staged.includes('160000 ')) return [];
  const entries = staged.toString('latin1').matchAll(/(?:^|\0)(?:[A-Z] )?160000 \w+ \d\t([^\0]+)/g);
  return [...new Set([...entries].map(([, path = '']) => path))];
}

/** Listing a large index takes a third as long as a status does, and the answer changes only with the index. */
async function recordedSubmodules(git: Git): Promise<RawPath[]> {
  const index = await stat(join(await git.gitDir(), 'index')).catch(ifMissing);
  const key = index && isSettled(index) ? `${versionOf(index)} ${git.dir}` : undefined;
  const paths =
    (key === undefined ? undefined : submodulesByIndex.get(key)) ??
    submodulePaths(await git.run(['ls-files', '--stage', '-z']));
  if (key !== undefined) submodulesByIndex.set(key, paths);
  return paths;
}

/** Every submodule that is checked out under the folder, at any depth. */
export async function submodules({ git, mount }: Repository): Promise<Repository[]> {
  const found: Repository[] = [];
  for (const path of await recordedSubmodules(git)) {
    const folder = await realFolder(git.dir, path);
    const inner = folder === undefined ? undefined : await findRepository(git.at(folder));
    if (!inner?.git || inner.prefix !== '') continue;
    const submodule = { ...inner, mount: `${mount}${path}/` };
    found.push(submodule, ...(await submodules(submodule)));
  }
  return found;
}
