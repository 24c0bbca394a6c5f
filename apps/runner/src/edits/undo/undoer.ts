import { DomainError, type InputOf, type OutputOf, clip, redoEdits, undoEdits } from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import { relative } from 'node:path';
import { Handles, type ProjectRequest } from '../../connection/handles.js';
import type { Project } from '../../projects/project.js';
import { stepsOf } from '../draft-steps.js';
import { Draft } from '../draft.js';
import { type FileStep, FileTransactions, foldersAbove } from '../file-transactions.js';
import { layOut } from '../transaction/layout.js';
import type { Conflict } from './merge.js';
import { revertRecord } from './revert-record.js';
import { type UndoLog, type UndoRecord, pathsOf, recordsOf, withChanges } from './undo-log.js';
import { UndoStore } from './undo-store.js';

const SHOWN_CONFLICTS = 20;
const SHOWN_RANGES = 8;
const LOST = "its earlier content is no longer in the runner's undo store";

type Outcome = OutputOf<typeof undoEdits>;

interface Reversal {
  draft: Draft;
  undone: Set<UndoRecord>;
  /** The files in which someone else's later change stays. */
  merged: Set<string>;
  /** The reasons, by path. */
  notUndone: Map<string, string>;
}

/** Takes back what a session's tools wrote, or an undo of that, and keeps what anyone else did. */
@Injectable()
export class Undoer {
  constructor(private readonly transactions: FileTransactions) {}

  @Handles(undoEdits)
  undo({ sessionId, paths }: InputOf<typeof undoEdits>, { project }: ProjectRequest): Promise<Outcome> {
    return project.write(async () => {
      const store = new UndoStore(project, sessionId);
      const log = await store.load();
      const scope = paths && (await scopeOf(project, paths));
      const reversal = await revertAll(new Draft(project), store, chosen(log.records, scope));
      const { draft, undone, notUndone } = reversal;

      const records = log.records.filter((record) => !undone.has(record));
      const [emptied, inUse] = [foldersOf([...undone]), foldersOf(records)];
      // A file that the session made and deleted again has no record, but its folders are still there.
      const prune = log.madeFolders.filter((folder) => emptied.has(folder) || isIn(scope, folder));
      if (undone.size > 0 || prune.length > 0) {
        const settled = new Set(prune.filter((folder) => !inUse.has(folder)));
        const madeFolders = log.madeFolders.filter((folder) => !settled.has(folder));
        const undos = nonEmpty([...log.undos, recordsOf(draft.changes())]);
        await this.commit(draft, await stepsOf(draft), store, { ...log, records, madeFolders, undos }, prune);
      }
      for (const path of log.forgotten) if (isIn(scope, path)) notUndone.set(path, LOST);
      return outcomeOf(reversal, scope);
    });
  }

  /** What comes back counts as the session's again, so it can be undone again. */
  @Handles(redoEdits)
  redo({ sessionId, paths }: InputOf<typeof redoEdits>, { project }: ProjectRequest): Promise<Outcome> {
    return project.write(async () => {
      const store = new UndoStore(project, sessionId);
      const log = await store.load();
      const scope = paths && (await scopeOf(project, paths));
      const latest = log.undos.map((undo) => chosen(undo, scope)).findLast((records) => records.length > 0);
      const reversal = await revertAll(new Draft(project), store, latest ?? []);
      const { draft, undone } = reversal;
      if (undone.size > 0) {
        const steps = await stepsOf(draft);
        const undos = nonEmpty(log.undos.map((undo) => undo.filter((record) => !undone.has(record))));
        const { foldersToMake } = await layOut(project, steps);
        await this.commit(draft, steps, store, withChanges({ ...log, undos }, draft.changes(), foldersToMake));
      }
      return outcomeOf(reversal, scope);
    });
  }

  private async commit(
    draft: Draft,
    steps: FileStep[],
    store: UndoStore,
    log: UndoLog,
    prune?: string[],
  ): Promise<void> {
    const record = await store.stage(log, draft.changes(), { exempt: true });
    await this.transactions.commit(draft.project, steps, { prune, record });
    await store.sweep(log);
  }
}

function nonEmpty(undos: UndoRecord[][]): UndoRecord[][] {
  return undos.filter((records) => records.length > 0);
}

function outcomeOf({ draft, merged, notUndone }: Reversal, scope: string[] | undefined): Outcome {
  const reverted = draft.changes().flatMap(({ path, to, after }): Outcome['reverted'] => {
    const kept = { path: to ?? path, action: merged.has(to ?? path) ? 'merged' : 'restored' } as const;
    return [...(to !== undefined || !after ? [{ path, action: 'removed' } as const] : []), ...(after ? [kept] : [])];
  });
  return {
    reverted: reverted.sort((a, b) => (a.path < b.path ? -1 : 1)),
    notUndone: [...notUndone].map(([path, reason]) => ({ path, reason })),
    scope,
    warnings: draft.warnings,
  };
}

async function scopeOf(project: Project, paths: string[]): Promise<string[]> {
  const names = paths.map(async (given) => {
    const resolved = await project.resolve(given).catch(() => undefined);
    // A link that leads out of the project can still be named itself.
    return resolved ? [resolved.path, resolved.realPath] : [relative(project.root, await project.resolveEntry(given))];
  });
  return [...new Set((await Promise.all(names)).flat())];
}

function isIn(scope: string[] | undefined, path: string): boolean {
  return scope?.some((named) => named === '.' || named === path || path.startsWith(`${named}/`)) ?? true;
}

function foldersOf(records: UndoRecord[]): Set<string> {
  return new Set(records.flatMap(pathsOf).flatMap(foldersAbove));
}

/** The records within the scope, and those tied to them by renames. */
function chosen(records: UndoRecord[], scope: string[] | undefined): UndoRecord[] {
  const paths = new Set(records.flatMap(pathsOf).filter((path) => isIn(scope, path)));
  const touches = (record: UndoRecord): boolean => pathsOf(record).some((path) => paths.has(path));
  for (let known = 0; known < paths.size;) {
    known = paths.size;
    for (const path of records.filter(touches).flatMap(pathsOf)) paths.add(path);
  }
  return records.filter(touches);
}

async function revertAll(draft: Draft, store: UndoStore, records: UndoRecord[]): Promise<Reversal> {
  const undone = new Set<UndoRecord>();
  const merged = new Set<string>();
  const notUndone = new Map<string, string>();
  const conflicts = new Map<string, Conflict>();
  /** A file's earlier records build on its later ones, so one that stays keeps them too. */
  const stuck = new Set<string>();
  for (const record of records.toReversed()) {
    const path = record.to ?? record.path;
    if (!pathsOf(record).some((name) => stuck.has(name))) {
      const outcome = await revertRecord(draft, store, record).catch(asConflict);
      if (outcome === 'merged' || merged.has(path)) merged.add(record.path);
      if (outcome === 'lost') notUndone.set(path, LOST);
      else if (typeof outcome === 'object') conflicts.set(path, outcome);
      else undone.add(record);
    }
    if (!undone.has(record)) for (const name of pathsOf(record)) stuck.add(name);
  }
  if (conflicts.size > 0) throw undoConflict(conflicts);
  return { draft, undone, merged, notUndone };
}

/** A path that has become a secret, a pipe or a way out of the project stops only its own undo. */
function asConflict(error: unknown): Conflict {
  if (error instanceof DomainError && error.kind !== 'too_large') return { reason: error.message };
  throw error;
}

function undoConflict(conflicts: Map<string, Conflict>): DomainError {
  const shown = [...conflicts].slice(0, SHOWN_CONFLICTS).map(([path, { reason, ranges }]) => ({
    path,
    reason,
    lines: ranges
      ?.slice(0, SHOWN_RANGES)
      .map((range) => `${range.start_line}-${range.end_line}`)
      .join(','),
  }));
  return new DomainError(
    'undo_conflict',
    `Undoing would lose later changes to ${clip([...conflicts.keys()].join(', '), 300)}, so nothing was undone.`,
    'Undo the other files by naming them in paths, and edit these yourself.',
    { details: { conflicts: shown } },
  );
}
