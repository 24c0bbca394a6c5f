import { fromHome } from '@farhand/protocol';
import type { RunnerSettings } from '../config/runner-settings.js';
import { isWithin } from '../files/is-within.js';
import { pathFolders } from './find-program.js';
import { realOf } from './sandbox/mounts.js';

/**
 * The PATH for what the runner starts outside the sandbox. It lacks the folders in which a command could plant a
 * program, such as a project's `.venv/bin`.
 */
export function trustedFolders({ projects, policy }: RunnerSettings): string[] {
  const written = [...projects.map(({ path }) => path), ...policy.writable_paths.map(fromHome)].flatMap((path) => [
    path,
    realOf(path) ?? path,
  ]);
  const isWritten = (folder: string): boolean =>
    written.some((place) => isWithin(place, folder) || isWithin(place, realOf(folder) ?? folder));
  return pathFolders().filter((folder) => !isWritten(folder) && !folder.endsWith('/node_modules/.bin'));
}
