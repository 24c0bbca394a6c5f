import { JobOwner } from '@farhand/protocol';
import { z } from 'zod';
import { sameContent, sameEntry } from '../edits/entry.js';
import { MAX_TEXT_BYTES } from '../edits/text/edit-text.js';
import { gitPartOf } from '../edits/undo/undo-log.js';
import { Change } from './mirror/changes.js';
import type { Contents } from './mirror/contents.js';

/** A content up to this size is kept whatever else has been. */
export const ALWAYS_KEPT_BYTES = 1024 * 1024;
export const NO_ROOM = "undo had used up its room for this session's commands";

/** A command, and what has changed while it ran that is not in a log yet. It is stored, to outlast a restart. */
export const TrackedCommand = JobOwner.extend({
  jobId: z.string(),
  beganAt: z.number(),
  /** Paths that are deleted when it ends, so that nothing may bring them back. */
  fleeting: z.array(z.string()),
  /** The projects in which another session's command has run meanwhile, by their absolute roots and Git directories. */
  rivals: z.array(z.object({ root: z.string(), git: z.string().optional() })),
  /** Oldest first. */
  changes: z.array(Change),
});
export type TrackedCommand = z.infer<typeof TrackedCommand>;

/** Within its grace period a command is taken to have made the changes that are seen. */
export function isYoung({ beganAt, graceMs }: TrackedCommand, now = Date.now()): boolean {
  return now - beganAt <= graceMs;
}

/** Two commands outside any session are as much strangers as two of different sessions. */
export function areStrangers(one: TrackedCommand, other: TrackedCommand): boolean {
  return (one.sessionId ?? one.jobId) !== (other.sessionId ?? other.jobId);
}

export function holdAll(changes: Change[], contents: Contents): void {
  for (const change of changes) for (const id of neededBy(change, contents)) contents.hold(id);
}

export function releaseAll(changes: Change[], contents: Contents): void {
  for (const change of changes) for (const id of neededBy(change, contents)) contents.release(id);
}

/** Adds changes to a command's, and holds their contents. A run of changes to one path becomes one. */
export function addChanges(command: TrackedCommand, changes: Change[], contents: Contents, roomBytes: number): void {
  const all: (Change | undefined)[] = [...command.changes];
  const places = new Map(command.changes.map(({ path }, at) => [path, at]));
  const sizeOf = ({ before, lost }: Change): number =>
    before && !before.unread && lost === undefined ? (contents.sizeOf(before.sha256) ?? 0) : 0;
  let used = command.changes.reduce((sum, change) => sum + sizeOf(change), 0);
  for (const change of changes) {
    const at = places.get(change.path);
    const last = at === undefined ? undefined : all[at];
    // An object that came and went may be what another command's ref needs.
    if (at !== undefined && last && sameEntry(last.after, change.before) && gitPartOf(change) !== 'object') {
      const joined = { ...last, after: change.after, uncertain: last.uncertain ?? change.uncertain };
      all[at] = sameEntry(joined.before, joined.after) ? undefined : joined;
      holdAll(all[at] ? [joined] : [], contents);
      releaseAll([last], contents);
      continue;
    }
    const size = sizeOf(change);
    const added = last && size > ALWAYS_KEPT_BYTES && used + size > roomBytes ? { ...change, lost: NO_ROOM } : change;
    used += sizeOf(added);
    holdAll([added], contents);
    places.set(change.path, all.push(added) - 1);
  }
  command.changes = all.filter((change) => change !== undefined);
}

/** Whether two commands have been given the very same change. */
export function keyOf({ path, at, before, after }: Change): string {
  return JSON.stringify([path, at, before?.sha256, after?.sha256]);
}

/** The content to restore, and the one to merge from. */
function neededBy({ before, after, lost }: Change, contents: Contents): string[] {
  if (lost !== undefined || sameContent(before, after)) return [];
  const isMergeable = after && !after.unread && (contents.sizeOf(after.sha256) ?? Infinity) <= MAX_TEXT_BYTES;
  return [...(before ? [before.sha256] : []), ...(isMergeable ? [after.sha256] : [])];
}
