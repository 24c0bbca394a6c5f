import { rmSync } from 'node:fs';

const folders: string[] = [];

/** For a large folder among a step's reports, which would otherwise be kept as long as the job's log. */
export function removeAtExit(folder: string): void {
  if (folders.push(folder) > 1) return;
  process.once('exit', () => {
    for (const path of folders) rmSync(path, { recursive: true, force: true, maxRetries: 2 });
  });
}
