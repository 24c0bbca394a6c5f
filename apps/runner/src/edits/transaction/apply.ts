import { caseless } from '@farhand/protocol';
import type { BigIntStats } from 'node:fs';
import { dirname, relative } from 'node:path';
import { fileError } from '../../files/file-errors.js';
import { flush } from '../../files/flush.js';
import { stampOf } from '../../files/open-file.js';
import { chmod, link, mkdir, rename, rmdir, unlink } from '../../files/quick-fs.js';
import { inBatches, together } from '../../pacing/batches.js';
import { append } from './addition.js';
import { create, duplicate, hasRealParent, ifAbsent, overwrite, statEntry } from './disk.js';
import type { Change, Journal, WorkFolder } from './journal.js';
import { carryOver, catchLateWrite, wasOnlyAppendedTo } from './late-writes.js';
import { changedMeanwhile } from './layout.js';
import type { Addition } from './steps.js';

/** Carries out a journal. Each path is looked at again just before it changes, since other programs take no lock. */
export async function apply(journal: Journal, work: WorkFolder, record?: Addition): Promise<void> {
  const { root, changes, moves, madeFolders, clearedFolders } = journal;
  const at = (path: string, action: () => Promise<unknown>): Promise<unknown> =>
    action().catch((error: unknown) => {
      throw fileError(error, relative(root, path));
    });
  const requireReachable = async (path: string): Promise<void> => {
    if (!(await hasRealParent(path))) throw changedMeanwhile(relative(root, path));
  };
  const requireUnchanged = async ({
    path,
    before,
  }: Pick<Change, 'path' | 'before'>): Promise<BigIntStats | undefined> => {
    const stats = await statEntry(path);
    if ((stats && stampOf(stats)) !== before?.stamp) throw changedMeanwhile(relative(root, path));
    return stats;
  };
  const copyBeside = (change: Change): Promise<unknown> =>
    at(change.path, async () => {
      const { path, slot, after, inPlace } = change;
      if (!after || inPlace) return;
      await requireReachable(path);
      const held = work.held.get(slot);
      if (held) return create(work.temporary(change), held, after);
      if (!change.adopted) return duplicate(work.staged(slot), work.temporary(change), after);
      await chmod(work.staged(slot), after.mode);
      await link(work.staged(slot), work.temporary(change));
    });
  /** The old size of each file that was appended to as it was replaced. */
  const appendedTo = new Map<Change, number>();
  const carryOut = (change: Change): Promise<unknown> =>
    at(change.path, async () => {
      const { path, slot, after, inPlace } = change;
      await requireReachable(path);
      const stats = await requireUnchanged(change);
      if (after && inPlace) return overwrite(work.staged(slot), path, after.mode);
      const displace = async (): Promise<void> => {
        await requireUnchanged(change);
        await (after ? rename(work.temporary(change), path) : unlink(path));
        // The wait also lets a program that had just opened the old file finish its write.
        await together([flush(dirname(path)), ...(record && journal.redo ? [append(record)] : [])]);
      };
      if (!stats?.isFile()) return displace();
      if (!(await catchLateWrite(change, work, displace))) return;
      const size = Number(stats.size);
      if (!(await wasOnlyAppendedTo(change, work, size))) throw changedMeanwhile(relative(root, path));
      appendedTo.set(change, size);
    });

  const deletions = changes.filter(({ after }) => !after);
  const writes = changes.filter(({ after }) => after);
  const made = new Set(madeFolders);
  const needsFolder = ({ path }: Change): boolean => made.has(dirname(path));
  // A disk takes about as long over many flushes at once as over one.
  await together<unknown>([
    work.secure(journal),
    inBatches(
      writes.filter((change) => !needsFolder(change)),
      copyBeside,
    ),
    inBatches(record?.unflushed ?? [], flush),
  ]);
  await inBatches(deletions, carryOut);
  for (const folder of clearedFolders) await at(folder, () => rmdir(folder));
  for (const folder of madeFolders) {
    await at(folder, () => requireReachable(folder).then(() => mkdir(folder, { recursive: true })));
  }
  for (const { from, to } of moves) {
    await at(from, async () => {
      await Promise.all([requireReachable(from), requireReachable(to)]);
      if (caseless(from) !== caseless(to)) await requireUnchanged({ path: to });
      await rename(from, to);
    });
  }
  await inBatches(writes.filter(needsFolder), copyBeside);
  await inBatches(writes, carryOut);
  await together([flushFolders({ ...journal, changes: [] }), ...(record && !journal.redo ? [append(record)] : [])]);
  // It comes last, because a rollback leaves alone a file that holds more than was staged.
  for (const [change, size] of appendedTo) await at(change.path, () => carryOver(change, work, size));
}

export async function flushFolders({ changes, moves, madeFolders }: Journal): Promise<void> {
  const paths = [...changes.map(({ path }) => path), ...moves.flatMap(({ from, to }) => [from, to]), ...madeFolders];
  await inBatches([...new Set(paths.map((path) => dirname(path)))], (folder) => flush(folder).catch(ifAbsent));
}
