import { renameSync, rmSync, writeFileSync } from 'node:fs';

/** Replaces a file of the runner's own, so that a reader finds the old content or the new, even on a full disk. */
export function writeWhole(path: string, content: string | Uint8Array, { flush = false } = {}): void {
  const draft = `${path}.new`;
  try {
    writeFileSync(draft, content, { mode: 0o600, flush });
    renameSync(draft, path);
  } catch (error) {
    rmSync(draft, { force: true });
    throw error;
  }
}
