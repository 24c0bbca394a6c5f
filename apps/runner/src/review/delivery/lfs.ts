import { sha256Hex } from '@farhand/protocol';
import { randomUUID } from 'node:crypto';
import { copyFile, mkdir, readFile, rename, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { sha256Of } from '../../edits/transaction/disk.js';
import { withRealFile } from '../../edits/transaction/real-file.js';
import { ifMissing } from '../../files/file-errors.js';
import { Git } from '../../git/git.js';
import { isStandIn, standsFor } from '../../snapshots/stand-in.js';

const POINTER_VERSION = 'version https://git-lfs.github.com/spec/v1\n';
const MAX_POINTER_BYTES = 1024;

/** Git LFS's own folder in a repository. */
export async function lfsFolderOf(git: Git): Promise<string> {
  const common = resolve(git.dir, await git.text(['rev-parse', '--git-common-dir']));
  return resolve(common, await git.text(['config', '--default=lfs', '--get', 'lfs.storage']));
}

/**
 * Does to a file what LFS's clean filter would, since no filter is run: replaces it with its pointer and, given a
 * `store`, keeps its content there. A stand-in's content is taken from `original`. False if that no longer holds it.
 */
export async function replaceWithPointer(file: string, original: string, store?: string): Promise<boolean> {
  const bytes = await readFile(file);
  if (bytes.length === 0 || (bytes.length < MAX_POINTER_BYTES && bytes.toString().startsWith(POINTER_VERSION)))
    return true;
  const isCopy = !isStandIn(bytes);
  const content = isCopy ? { size: bytes.length, sha256: sha256Hex(bytes) } : standsFor(bytes);
  if (!content || (store !== undefined && !(await keep(isCopy ? file : original, content.sha256, store)))) return false;
  await writeFile(file, `${POINTER_VERSION}oid sha256:${content.sha256}\nsize ${content.size}\n`);
  return true;
}

async function keep(source: string, sha256: string, store: string): Promise<boolean> {
  const target = join(store, 'objects', sha256.slice(0, 2), sha256.slice(2, 4), sha256);
  if (await stat(target).catch(ifMissing)) return true;
  const draft = `${target}.${randomUUID()}`;
  await mkdir(dirname(target), { recursive: true });
  try {
    await withRealFile(source, (open) => copyFile(open.source, draft)).catch(ifMissing);
    if ((await sha256Of(draft).catch(ifMissing)) !== sha256) return false;
    await rename(draft, target);
    return true;
  } finally {
    await rm(draft, { force: true });
  }
}
