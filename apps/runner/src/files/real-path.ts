import { errorCode } from '@farhand/protocol';
import { readdir, readlink, realpath as realpathInThread } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { ifMissing } from './file-errors.js';
import { realpath } from './quick-fs.js';

const MAX_LINKS = 40;

/** Returns the real path, or nothing if it is missing or the runner's account cannot reach it. */
export function reachable(path: string): Promise<string | undefined> {
  return realpathInThread(path).catch(() => undefined);
}

/** Where a path leads once every link is followed, even if nothing is there yet, as at the end of a dangling link. */
export async function followPath(path: string, linksLeft = MAX_LINKS): Promise<{ real: string; exists: boolean }> {
  const real = await realpath(path).catch(ifMissing);
  if (real !== undefined) return { real, exists: true };

  const parent = await followPath(dirname(path), linksLeft);
  if (!parent.exists) return { real: join(parent.real, basename(path)), exists: false };
  const entry = join(parent.real, await nameOnDisk(parent.real, basename(path)));
  const target = await readlink(entry).catch((error: unknown) =>
    errorCode(error) === 'EINVAL' ? null : ifMissing(error),
  );
  if (typeof target !== 'string') return { real: entry, exists: target === null };
  if (linksLeft === 0) throw Object.assign(new Error('Too many links'), { code: 'ELOOP' });
  return followPath(resolve(parent.real, target), linksLeft - 1);
}

/**
 * The name as the folder spells it. Models cannot tell composed accents from decomposed ones, or the narrow space in
 * a screenshot's name from a plain one, so a name that is not there stands for its only equivalent.
 */
export async function nameOnDisk(folder: string, name: string): Promise<string> {
  if (/^[!-~]*$/.test(name)) return name;
  const names = (await readdir(folder).catch(ifMissing)) ?? [];
  if (names.includes(name)) return name;
  const wanted = looksLike(name);
  const [only, another] = names.filter((candidate) => looksLike(candidate) === wanted);
  return only !== undefined && another === undefined ? only : name;
}

function looksLike(name: string): string {
  return name.normalize().replace(/\p{Zs}/gu, ' ');
}
