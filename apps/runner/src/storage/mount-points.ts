import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { entriesOf } from '../files/measure.js';
import { realOf } from '../programs/sandbox/mounts.js';

/**
 * A job's scratch folder is mounted at its own path. Where that lies in the home folder or /tmp, the sandbox's own
 * version of it keeps an empty folder for each job. Act on these only while no program can put a link in their way.
 */
export function spentMountPoints(sandboxDir: string, runsDir: string): string[] {
  if (!existsSync(join(sandboxDir, 'live'))) return [];
  const own = [
    ...['home', 'tmp', 'var-tmp'].map((name) => join(sandboxDir, name)),
    ...entriesOf(join(sandboxDir, 'folders')),
  ];
  const tails = runsDir.split('/').map((_, at, names) => names.slice(at).join('/'));
  return [...new Set(own.flatMap((folder) => tails.map((tail) => join(folder, tail))))]
    .filter((path) => realOf(path) === path)
    .flatMap(entriesOf)
    .filter((path) => basename(path).startsWith('wc_job_'));
}
