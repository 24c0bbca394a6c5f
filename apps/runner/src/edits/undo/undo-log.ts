import { z } from 'zod';
import type { DraftChange } from '../draft.js';
import { type Entry, sameContent, sameEntry } from '../entry.js';
import { withExecutable } from '../transaction/steps.js';

const State = z.object({
  link: z.boolean().optional(),
  sha256: z.string().regex(/^[\da-f]{64}$/),
  mode: z.int().optional(),
});

/** A run of one session's changes to a file, with nobody else's in between. */
const UndoRecord = z.object({
  path: z.string(),
  to: z.string().optional(),
  before: State.optional(),
  after: State.optional(),
});
export type UndoRecord = z.infer<typeof UndoRecord>;

export const UndoLog = z.object({
  version: z.literal(1),
  /** Oldest first. */
  records: z.array(UndoRecord),
  madeFolders: z.array(z.string()),
  /** What each undo that has not been taken back did, oldest first. */
  undos: z.array(z.array(UndoRecord)).default([]),
  /** Paths whose oldest records were dropped, which only logs of format 1 have. */
  forgotten: z.array(z.string()),
});
export type UndoLog = z.infer<typeof UndoLog>;

export function emptyLog(): UndoLog {
  return { version: 1, records: [], madeFolders: [], undos: [], forgotten: [] };
}

export function pathsOf({ path, to }: UndoRecord): string[] {
  return to === undefined ? [path] : [path, to];
}

/** The contents that a log needs: the `old` to restore, and the `written` to merge from. */
export function contentsOf({ records, undos }: UndoLog): { old: Set<string>; written: Set<string> } {
  const [old, written] = [new Set<string>(), new Set<string>()];
  for (const { before, after } of [...records, ...undos.flat()]) {
    if (!before || sameContent(before, after)) continue;
    old.add(before.sha256);
    if (after) written.add(after.sha256);
  }
  return { old, written };
}

export function withChanges(log: UndoLog, changes: readonly DraftChange[], madeFolders: string[]): UndoLog {
  return {
    ...log,
    records: recordsOf(changes, log.records),
    madeFolders: [...new Set([...log.madeFolders, ...madeFolders])],
  };
}

export function recordsOf(changes: readonly DraftChange[], earlier: UndoRecord[] = []): UndoRecord[] {
  const records = [...earlier];
  for (const { path, to, before, after } of changes) {
    const at = records.findLastIndex((record) => record.path === path || record.to === path);
    const last = records[at];
    const continues = last && last.to === undefined && to === undefined && isAsLeft(before, last.after);
    const left = stateOf(to === undefined ? asWrittenOver(before, after) : after);
    if (!continues) records.push({ path, to, before: stateOf(before), after: left });
    else if (sameEntry(last.before, left)) records.splice(at, 1);
    else records[at] = { ...last, after: left };
  }
  return records;
}

/** A file that the session made has no mode on record, as the umask chose it. */
function isAsLeft(entry: Entry | undefined, left: Entry | undefined): boolean {
  return sameContent(entry, left) && (left?.mode === undefined || left.mode === entry?.mode);
}

/** A file that one call deletes and makes again takes on the old one's mode. */
function asWrittenOver(before: Entry | undefined, after: Entry | undefined): Entry | undefined {
  if (!after || after.link || before?.mode === undefined) return after;
  return { ...after, mode: after.mode ?? withExecutable(before.mode, after.executable) };
}

function stateOf(entry: Entry | undefined): Entry | undefined {
  return entry && { link: entry.link, sha256: entry.sha256, mode: entry.mode };
}
