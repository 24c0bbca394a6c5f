import { DomainError, type UploadTarget, clip, errorCode } from '@farhand/protocol';
import type { Stats } from 'node:fs';
import { lstat } from 'node:fs/promises';
import { requireUnlocked } from '../files/open-file.js';
import type { Project } from '../projects/project.js';

interface Destination {
  path: string;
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
  return { path, existing };
}
