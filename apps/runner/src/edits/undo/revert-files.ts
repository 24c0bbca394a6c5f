import type { Restoration } from './restoration.js';
import { type Plan, revertRecord } from './revert-record.js';
import { LOST, type Tally, asConflict } from './tally.js';
import { type UndoRecord, isFolder, pathsOf } from './undo-log.js';
import type { UndoStore } from './undo-store.js';

/** Plans taking back records of working files, newest first. */
export async function revertFiles(
  plan: Plan,
  store: UndoStore,
  records: UndoRecord[],
  tally: Tally,
  options: { overwrite?: boolean },
): Promise<void> {
  /** A file's earlier records build on its later ones, so one that stays keeps them too. */
  const stuck = new Set<string>();
  /** What a command destroyed comes back even if the file's history before that cannot be taken back. */
  const broughtBack = new Set<string>();
  for (const record of records.filter((record) => !isFolder(record)).reverse()) {
    const path = record.to ?? record.path;
    if (!pathsOf(record).some((name) => stuck.has(name))) {
      const outcome = await revertRecord(plan, store, record, options).catch(asConflict);
      if (outcome === 'merged' || tally.merged.has(path)) tally.merged.add(record.path);
      if (outcome === 'lost') tally.leave(record, record.lost ?? LOST);
      else if (typeof outcome !== 'object') tally.undone.add(record);
      else if (broughtBack.has(path)) tally.leave(record, `it is back only as someone else left it: ${outcome.reason}`);
      else tally.conflicts.set(path, outcome);
    }
    if (!tally.undone.has(record)) for (const name of pathsOf(record)) stuck.add(name);
    else if (record.job) broughtBack.add(path);
  }
}

/** A folder never conflicts: one that the session made goes only if it is empty by then. */
export async function revertFolder(plan: Restoration, record: UndoRecord, tally: Tally): Promise<void> {
  const { before, after, lost } = record;
  const slot = await plan.recorded(record.path);
  if (lost !== undefined && !slot.entry) tally.leave(record, lost);
  else if (!before || (after ? slot.entry?.mode === after.mode : !slot.entry)) slot.entry = before;
  tally.undone.add(record);
}
