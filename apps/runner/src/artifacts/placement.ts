import { DomainError, type UploadTarget, clip, errorCode, ignoring } from '@farhand/protocol';
import type { Stats } from 'node:fs';
import { chmod, chown, constants, copyFile, lstat, mkdir, rename, rm } from 'node:fs/promises';
import { dirname } from 'node:path';
import { flush } from '../files/flush.js';
import { requireUnlocked } from '../files/open-file.js';
import type { Project } from '../projects/project.js';

interface Destination {
  path: string;
  real: string;
  /** The file that is there now. */
  existing?: Stats;
}

/** Where an upload would land, provided that it may. */
export async function destinationOf(project: Project, target: UploadTarget): Promise<Destination> {
  const { path, real } = await project.resolve(target.path);
  const existing = await lstat(real).catch((error: unknown) => {
    if (errorCode(error) !== 'ENOENT') throw error;
    return undefined;
  });
  if (target.path.endsWith('/') || (existing && !existing.isFile())) {
    throw new DomainError('not_file', `${clip(path, 200)} is not a plain file.`, "Give the file's whole path.");
  }
  if (existing && !target.overwrite) {
    throw new DomainError(
      'already_exists',
      `${clip(path, 200)} already exists.`,
      'Choose another path, or set overwrite to replace it.',
    );
  }
  if (existing) requireUnlocked(existing.mode, path);
  return { path, real, existing };
}

/**
 * Moves a whole file to its destination in one step. A rename cannot cross file systems, so there the file is first
 * copied to `scratch`, beside the destination, and `recheck` runs again once that is done.
 */
export async function place(
  part: string,
  { real, existing }: Destination,
  scratch: string,
  recheck: () => Promise<unknown>,
): Promise<void> {
  const moveIn = async (source: string): Promise<void> => {
    await flush(source);
    if (existing) await takeOnAttributes(source, existing);
    await recheck();
    await rename(source, real);
  };
  await mkdir(dirname(real), { recursive: true });
  try {
    await moveIn(part);
  } catch (error) {
    if (errorCode(error) !== 'EXDEV') throw error;
    try {
      await copyFile(part, scratch, constants.COPYFILE_EXCL);
      await moveIn(scratch);
    } finally {
      await rm(scratch, { force: true });
    }
    await rm(part);
  }
}

async function takeOnAttributes(file: string, { uid, gid, mode }: Stats): Promise<void> {
  // Only root may give a file away.
  await chown(file, uid, gid).catch(ignoring('EPERM'));
  await chmod(file, mode & 0o777);
}
