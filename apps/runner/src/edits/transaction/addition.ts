import { sha256Hex } from '@farhand/protocol';
import { z } from 'zod';
import { ifMissing } from '../../files/file-errors.js';
import { flushData } from '../../files/flush.js';
import { withFile } from '../../files/open-file.js';
import { ftruncate, withDescriptor, write } from '../../files/quick-fs.js';
import type { Addition } from './steps.js';

/** What a journal holds of an addition: enough to know it again. */
export const AdditionNote = z.object({
  path: z.string(),
  head: z.string(),
  at: z.int(),
  size: z.int(),
  sha256: z.string(),
});
type AdditionNote = z.infer<typeof AdditionNote>;

export function noteOf({ path, head, at, content }: Addition): AdditionNote {
  return { path, head, at, size: content.length, sha256: sha256Hex(content) };
}

/** Makes an addition, durably. */
export function append({ path, at, content }: Pick<Addition, 'path' | 'at' | 'content'>): Promise<void> {
  return withDescriptor(path, 'r+', async (fd) => {
    await write(fd, content, at);
    await flushData(fd);
  });
}

/** Removes all that follows `at`, durably. */
export function truncate({ path, at }: Pick<Addition, 'path' | 'at'>): Promise<void> {
  return withDescriptor(path, 'r+', (fd) => ftruncate(fd, at).then(() => flushData(fd)));
}

/** `superseded` means that the log has since grown past it, been rewritten or been removed. */
export async function fateOf({
  path,
  head,
  at,
  size,
  sha256,
}: AdditionNote): Promise<'last' | 'absent' | 'superseded'> {
  const fate = await withFile(path, path, async (file) => {
    if (file.stats.size > at + size || String(await file.read(0, head.length)) !== head) return undefined;
    return sha256Hex(await file.read(at, size)) === sha256 ? 'last' : 'absent';
  }).catch(ifMissing);
  return fate ?? 'superseded';
}

export async function withdraw(note: AdditionNote): Promise<void> {
  if ((await fateOf(note)) === 'last') await truncate(note);
}
