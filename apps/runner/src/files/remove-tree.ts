import { errorCode } from '@farhand/protocol';
import { chmod, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';

/** Deletes a folder that programs have written. Some, such as Go, leave folders that even their owner may not change. */
export async function removeTree(folder: string): Promise<void> {
  try {
    await rm(folder, { recursive: true, force: true });
  } catch (error) {
    if (errorCode(error) !== 'EACCES') throw error;
    await unlock(folder);
    await rm(folder, { recursive: true, force: true });
  }
}

async function unlock(folder: string): Promise<void> {
  const entries = await chmod(folder, 0o700).then(
    () => readdir(folder, { withFileTypes: true }),
    () => [],
  );
  for (const entry of entries) if (entry.isDirectory()) await unlock(join(folder, entry.name));
}
