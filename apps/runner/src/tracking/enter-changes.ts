import { sameContent, sameEntry } from '../edits/entry.js';
import { type KeptEntry, type State, type UndoRecord, interleave, isFolder } from '../edits/undo/undo-log.js';
import { isAsLinked } from '../edits/undo/kept-contents.js';
import { type UndoStore } from '../edits/undo/undo-store.js';
import type { Change } from './mirror/changes.js';
import type { Contents } from './mirror/contents.js';
import { ALWAYS_KEPT_BYTES, NO_ROOM } from './tracked-command.js';

const OVERWRITTEN = 'it was too large to copy, and was overwritten in place';
const GONE = "the runner's copy of it is gone";

/** Enters changes in a session's log with their contents, and returns their records. Use it inside `project.write`. */
export async function enterChanges(
  store: UndoStore,
  changes: Change[],
  contents: Contents,
  roomBytes: number,
): Promise<UndoRecord[]> {
  const log = await store.load();
  const earlier = [...log.records];
  const places = new Map(earlier.flatMap(({ path, to }, at) => [path, to ?? path].map((name) => [name, at] as const)));
  const hasRoom = await roomIn(store, log.records, roomBytes);
  const added: UndoRecord[] = [];
  for (const { ignored, ...change } of changes) {
    const at = places.get(change.path) ?? -1;
    const last = earlier[at];
    // Every run of a test or a build rewrites its output, and nobody wants the earlier ones.
    const isOwnOutput = ignored && last?.job && !last.before && last.uncertain === change.uncertain;
    if (isOwnOutput && change.after && sameEntry(last.after, change.before))
      earlier[at] = { ...last, after: change.after };
    else added.push({ ...change, lost: change.lost ?? whyLost(change, contents, hasRoom) });
  }

  const entryOf = (state: State | undefined): KeptEntry | undefined => {
    const size = state && contents.sizeOf(state.sha256);
    return state && size !== undefined
      ? { ...state, place: 'runner', file: { path: contents.pathOf(state.sha256), size } }
      : undefined;
  };
  const entries = added.map(({ path, before, after }) => ({ path, before: entryOf(before), after: entryOf(after) }));
  await store.save({ ...log, records: interleave(earlier, added) }, entries);
  return added;
}

function whyLost(
  change: Change,
  contents: Contents,
  hasRoom: (id: string, size: number) => boolean,
): string | undefined {
  const { before, after } = change;
  if (!before || isFolder(change) || sameContent(before, after)) return undefined;
  const size = contents.sizeOf(before.sha256);
  if (size === undefined) return GONE;
  if (before.unread) return isAsLinked(contents.pathOf(before.sha256), before.sha256) ? undefined : OVERWRITTEN;
  return hasRoom(before.sha256, size) ? undefined : NO_ROOM;
}

/** What is only linked takes no room that it did not have. */
async function roomIn(
  store: UndoStore,
  records: UndoRecord[],
  roomBytes: number,
): Promise<(id: string, size: number) => boolean> {
  const sizes = await store.sizes();
  for (const { before } of records) if (before?.unread) sizes.delete(before.sha256);
  let used = [...sizes.values()].reduce((sum, size) => sum + size, 0);
  return (id, size) => {
    if (sizes.has(id)) return true;
    if (size > ALWAYS_KEPT_BYTES && used + size > roomBytes) return false;
    sizes.set(id, size);
    used += size;
    return true;
  };
}
