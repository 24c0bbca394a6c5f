import { errorCode, ignoring } from '@farhand/protocol';
import { mkdir, readFile, readdir, readlink, rename, rmdir, unlink } from 'node:fs/promises';
import { basename, dirname } from 'node:path';
import { ifMissing } from '../../files/file-errors.js';
import { stampOf } from '../../files/open-file.js';
import { inBatches } from '../../pacing/batches.js';
import { withdraw } from './addition.js';
import { flushFolders } from './apply.js';
import { duplicate, hasRealParent, overwrite, sha256Of, statEntry } from './disk.js';
import type { Change, Journal, WorkFolder } from './journal.js';

/**
 * Takes back as much of a journal as was carried out, judging by what each path holds now, so it can itself be
 * interrupted and run again. Returns the changes whose path someone else has altered, which it leaves alone.
 */
export async function rollBack(journal: Journal, work: WorkFolder): Promise<Change[]> {
  const { changes, moves, madeFolders, clearedFolders } = journal;
  const altered: Change[] = [];
  const takeBack = async (change: Change): Promise<void> => {
    if (!(await revert(change, work))) altered.push(change);
  };

  if (journal.record) await withdraw(journal.record);
  const deletions = changes.filter(({ after }) => !after);
  const writes = changes.filter(({ after }) => after);
  await inBatches(writes, takeBack);
  for (const { from, to } of moves) {
    if ((await isListed(to)) && (await hasRealParent(from)) && !(await isListed(from))) await rename(to, from);
  }
  for (const folder of madeFolders.toReversed()) {
    if (await hasRealParent(folder))
      await rmdir(folder).catch(ignoring('ENOENT', 'ENOTDIR', 'ENOTEMPTY', 'ENAMETOOLONG'));
  }
  for (const folder of clearedFolders.toReversed()) {
    if (await hasRealParent(folder)) await mkdir(folder).catch(ignoring('EEXIST'));
  }
  await inBatches(deletions, takeBack);
  await flushFolders(journal);
  return altered;
}

/** Whether the path ends as it was before the transaction. */
async function revert(change: Change, work: WorkFolder): Promise<boolean> {
  const { path, slot, before, inPlace } = change;
  if (!(await hasRealParent(path))) return !before;
  if (await statEntry(work.temporary(change))) await unlink(work.temporary(change));
  const stats = await statEntry(path);
  if (!before) {
    if (stats && (await holdsOurWrite(change, work))) await unlink(path);
    return true;
  }
  const backup = await statEntry(work.backup(slot));
  const neverReplaced =
    stats && (stampOf(stats) === before.stamp || (stats.ino === backup?.ino && stats.dev === backup.dev));
  if (neverReplaced || !backup) return true;
  if (stats ? !(await holdsOurWrite(change, work)) : change.after) return false;

  if (inPlace) await overwrite(work.backup(slot), path, before.mode);
  else {
    await rename(work.backup(slot), path).catch(async (error: unknown) => {
      if (errorCode(error) !== 'EXDEV') throw error;
      await duplicate(work.backup(slot), work.temporary(change), before);
      await rename(work.temporary(change), path);
    });
  }
  return true;
}

export async function holdsOurWrite(
  { path, slot, after, inPlace, adopted }: Change,
  work: WorkFolder,
): Promise<boolean> {
  const stats = await statEntry(path);
  if (stats?.isSymbolicLink()) return (await readlink(path)) === after?.target;
  if (!stats?.isFile() || !after) return false;
  if (adopted) return stats.ino === (await statEntry(work.staged(slot)))?.ino;
  if (!inPlace) return (await sha256Of(path)) === after.sha256;
  // A write in place, or its rollback, may have stopped anywhere.
  const held = await readFile(path);
  const begins = async (source: string): Promise<boolean> =>
    (await readFile(source)).subarray(0, held.length).equals(held);
  return (await begins(work.staged(slot))) || begins(work.backup(slot));
}

/** By its exact spelling, which `lstat` cannot tell on a disk that ignores letter case. */
async function isListed(path: string): Promise<boolean> {
  if (!(await hasRealParent(path)) || !(await statEntry(path))) return false;
  return (await readdir(dirname(path)).catch(ifMissing))?.includes(basename(path)) ?? false;
}
