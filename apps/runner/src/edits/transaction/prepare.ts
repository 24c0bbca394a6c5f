import { sha256Hex } from '@farhand/protocol';
import type { BigIntStats } from 'node:fs';
import { writeFile as writeStream, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { fileError } from '../../files/file-errors.js';
import { flush } from '../../files/flush.js';
import { stampOf } from '../../files/open-file.js';
import { chmod, link, stat, writeFile } from '../../files/quick-fs.js';
import { inBatches } from '../../pacing/batches.js';
import type { Project } from '../../projects/project.js';
import { noteOf } from './addition.js';
import { attributesOf, duplicate, sha256Of } from './disk.js';
import type { Change, Journal, WorkFolder } from './journal.js';
import { layOut } from './layout.js';
import { redoOf } from './replacement.js';
import { type CommitOptions, type Content, type FileStep, withExecutable } from './steps.js';

type ChangeStep = Exclude<FileStep, { kind: 'rename' }>;

/** Stages the new contents and backs up the old ones in the work folder. The project stays as it is. */
export async function prepare(
  project: Project,
  steps: readonly FileStep[],
  record: CommitOptions['record'],
  work: WorkFolder,
): Promise<Journal> {
  const { existing, foldersToMake, foldersToClear } = await layOut(project, steps);
  const absolute = (path: string): string => join(project.root, path);
  const wanted = steps.filter((step) => step.kind !== 'rename');
  const changes = await inBatches(wanted, (step, slot) =>
    prepareChange({ ...step, path: absolute(step.path) }, existing.get(step.path), slot, work).catch(
      (error: unknown) => {
        throw fileError(error, step.path);
      },
    ),
  );
  const journal: Journal = {
    version: 1,
    id: work.id,
    root: project.root,
    changes: changes.filter(({ before, after }) => before ?? after),
    moves: steps.flatMap((step) => ('to' in step ? { from: absolute(step.path), to: absolute(step.to) } : [])),
    madeFolders: foldersToMake.map(absolute),
    clearedFolders: foldersToClear.map(absolute),
  };
  return record ? { ...journal, record: noteOf(record), redo: redoOf(journal, work, record) } : journal;
}

async function prepareChange(
  step: ChangeStep,
  stats: BigIntStats | undefined,
  slot: number,
  work: WorkFolder,
): Promise<Change> {
  const change: Change = { slot, path: step.path, before: stats && { ...attributesOf(stats), stamp: stampOf(stats) } };
  if (step.kind === 'link') {
    await symlink(step.target, work.staged(slot));
    change.after = { mode: 0o777, target: step.target };
  } else if (step.kind === 'adopt') {
    await link(step.source, work.staged(slot));
    change.after = { mode: step.mode ?? attributesOf(await stat(step.source)).mode };
    change.adopted = true;
  } else if (step.kind === 'write') {
    if (change.before) change.before.sha256 = step.replaces;
    const replaced = stats?.isFile() ? attributesOf(stats) : undefined;
    change.inPlace = replaced && (step.inPlace === true || (stats?.nlink === 1n && !canGiveTo(replaced)));
    const held =
      stats?.nlink === 1n && replaced && !change.inPlace && typeof step.content !== 'function' && step.content;
    const sha256 = held ? sha256Hex(held) : await stage(step.content, work.staged(slot));
    const mode = step.mode ?? replaced?.mode ?? Number((await stat(work.staged(slot))).mode) & 0o777;
    change.after = { ...replaced, mode: withExecutable(mode, step.executable), sha256 };
    if (held) work.held.set(slot, held);
    // Its copy in the project starts with this mode, and a private file must never be open to others.
    else await chmod(work.staged(slot), 0o600);
    // Recovery tells a half-written file from someone's later work by comparing it with this one.
    if (change.inPlace) await flush(work.staged(slot));
  }
  if (stats) {
    const copy = (): Promise<void> => duplicate(step.path, work.backup(slot), attributesOf(stats));
    // A second name for the old inode costs nothing, and a rollback then restores the very same file.
    await (change.inPlace === true || !stats.isFile() ? copy() : link(step.path, work.backup(slot)).catch(copy));
  }
  return change;
}

async function stage(content: Content, path: string): Promise<string> {
  if (typeof content === 'function') return writeStream(path, await content()).then(() => sha256Of(path));
  await writeFile(path, content);
  return sha256Hex(content);
}

/** Whether a file that the runner makes can be given this owner and group. */
function canGiveTo({ uid, gid }: { uid: number; gid: number }): boolean {
  const self = process.geteuid?.() ?? 0;
  return self === 0 || (self === uid && (process.getgroups?.() ?? []).includes(gid));
}
