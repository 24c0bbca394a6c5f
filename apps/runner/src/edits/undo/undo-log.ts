import { sha256Hex } from '@farhand/protocol';
import type { Stats } from 'node:fs';
import { z } from 'zod';
import { type GitPart, partOf } from '../../git/git-folder.js';
import { type Entry, sameContent } from '../entry.js';

const State = z.object({
  link: z.boolean().optional(),
  sha256: z.string().regex(/^[\da-f]{64}$/),
  mode: z.int().optional(),
  /** The file was not read, so `sha256` is its `unreadId`, and what is kept of it is a second name of its inode. */
  unread: z.boolean().optional(),
});
export type State = z.infer<typeof State>;

/** An entry as undo passes it on. `place` says where its `file` is, if that takes more than a plain copy. */
export interface KeptEntry extends Entry {
  unread?: boolean;
  place?: 'project' | 'runner';
}

/** A folder has no content. */
export const FOLDER = '0'.repeat(64);

/** Stands for the content of a file that is not read. Git touches objects that it uses, so their time says nothing. */
export function unreadId({ ino, size, mtimeMs }: Pick<Stats, 'ino' | 'size' | 'mtimeMs'>, isObject: boolean): string {
  return sha256Hex(`unread ${ino} ${size} ${isObject ? 0 : mtimeMs}`);
}

/** A run of one session's changes to a file, with nobody else's in between. */
export const UndoRecord = z.object({
  /** A folder's ends with a slash. That of a Git directory outside the project begins with `..`. */
  path: z.string(),
  to: z.string().optional(),
  before: State.optional(),
  after: State.optional(),
  /** When it was made, which places a command's records among the edits that were made while it ran. */
  at: z.number().optional(),
  /** The command that made it. An edit's has none. */
  job: z.string().optional(),
  /** The Git directory that the path lies in. */
  repo: z.string().optional(),
  /** Someone else may have made it. */
  uncertain: z.boolean().optional(),
  /** Why `before` was not kept. */
  lost: z.string().optional(),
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

export function isFolder({ path }: Pick<UndoRecord, 'path'>): boolean {
  return path.endsWith('/');
}

/** What the path is to Git, if it is in a Git directory. */
export function gitPartOf({ path, repo }: Pick<UndoRecord, 'path' | 'repo'>): GitPart | undefined {
  return repo === undefined ? undefined : partOf(path.slice(repo.length + 1));
}

/** The path as results give it and callers name it. A Git directory outside the project goes by `.git`. */
export function shownPath({ path, repo }: Pick<UndoRecord, 'path' | 'repo'>): string {
  return repo?.startsWith('..') ? `.git${path.slice(repo.length)}` : path;
}

/** The contents that a log needs: the `old` to restore, and the `written` to merge from. */
export function contentsOf({ records, undos }: Pick<UndoLog, 'records' | 'undos'>): {
  old: Set<string>;
  written: Set<string>;
} {
  const [old, written] = [new Set<string>(), new Set<string>()];
  for (const record of [...records, ...undos.flat()]) {
    const { before, after, lost } = record;
    if (isFolder(record) || lost !== undefined || sameContent(before, after)) continue;
    // Git rewrites these all the time, so even a new one can only be taken back by its entries.
    const isMerged = before !== undefined || ['index', 'reflog'].includes(gitPartOf(record) ?? '');
    if (before) old.add(before.sha256);
    if (after && isMerged && !after.unread) written.add(after.sha256);
  }
  return { old, written };
}

/** The records with a command's among them, each at its time. Both lists are oldest first. */
export function interleave(records: UndoRecord[], commands: UndoRecord[]): UndoRecord[] {
  const [earlier, newestFirst] = [[...records], [] as UndoRecord[]];
  for (const record of commands.toReversed()) {
    while ((earlier.at(-1)?.at ?? 0) > (record.at ?? 0)) newestFirst.push(...earlier.splice(-1));
    newestFirst.push(record);
  }
  return [...earlier, ...newestFirst.reverse()];
}

export function stateOf(entry: KeptEntry | undefined): State | undefined {
  return entry && { link: entry.link, sha256: entry.sha256, mode: entry.mode, unread: entry.unread };
}
