// Another program can write to a file between the last look at it and the rename or unlink that takes its name. No
// call does both at once, so the old file is held open and looked at again afterwards.
import { type BigIntStats, constants, createReadStream } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { type OpenFile, stampOf, withFile } from '../../files/open-file.js';
import { stat } from '../../files/quick-fs.js';
import { sha256Of } from './disk.js';
import type { Change, WorkFolder } from './journal.js';

const CHUNK_BYTES = 1024 * 1024;

/** Runs `displace`, and says whether the file that it replaced or deleted was written to. Its backup then has that. */
export function catchLateWrite(
  { path, slot, before }: Change,
  work: WorkFolder,
  displace: () => Promise<void>,
): Promise<boolean> {
  return withFile(path, path, async (old) => {
    await displace();
    const now = await old.statsNow();
    if (stampOf(now) === before?.stamp) return false;
    // On another disk the backup is a copy, and not a second name of this file.
    if (!isSameFile(now, await stat(work.backup(slot)))) await writeFile(work.backup(slot), chunksOf(old));
    return true;
  });
}

/** Whether the backup is the file of `size` bytes that the change was planned on, with more after its end. */
export async function wasOnlyAppendedTo({ slot, before }: Change, work: WorkFolder, size: number): Promise<boolean> {
  const backup = work.backup(slot);
  return (await stat(backup)).size > size && (await sha256Of(backup, size)) === before?.sha256;
}

/** Adds what was appended to the old file to the new one. */
export function carryOver({ path, slot }: Change, work: WorkFolder, size: number): Promise<void> {
  const flag = constants.O_WRONLY | constants.O_APPEND | constants.O_NOFOLLOW;
  return writeFile(path, createReadStream(work.backup(slot), { start: size }), { flag, flush: true });
}

function isSameFile(one: BigIntStats, other: BigIntStats): boolean {
  return one.dev === other.dev && one.ino === other.ino;
}

async function* chunksOf(file: OpenFile): AsyncGenerator<Buffer> {
  for (let at = 0, chunk; (chunk = await file.read(at, CHUNK_BYTES)).length > 0; at += chunk.length) yield chunk;
}
