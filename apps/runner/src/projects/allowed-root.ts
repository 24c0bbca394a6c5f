import { DomainError, clip } from '@farhand/protocol';
import { isAbsolute, resolve } from 'node:path';
import type { RunnerConfig } from '../config/runner-config.js';
import { fileError } from '../files/file-errors.js';
import { isWithin } from '../files/is-within.js';
import { followPath } from '../files/real-path.js';

/** The real path of a folder, which need not exist, if the runner's owner allows a project there. */
export async function allowedRoot(config: RunnerConfig, path: string, roots: readonly string[]): Promise<string> {
  if (!isAbsolute(path) || path.includes('\0')) {
    throw new DomainError(
      'invalid_path',
      `${JSON.stringify(clip(path, 200))} is not an absolute path.`,
      "Give the folder's full path on the runner.",
    );
  }
  const { real } = await followPath(resolve(path)).catch((error: unknown) => {
    throw fileError(error, path);
  });
  if (!roots.some((root) => isWithin(root, real)) || config.privatePaths.some((own) => isWithin(own, real))) {
    throw new DomainError(
      'path_not_allowed',
      `${clip(path, 200)} is outside the runner's allowed roots.`,
      "Choose a folder inside them, or ask the runner's owner to add it to allowed_roots.",
    );
  }
  return real;
}
