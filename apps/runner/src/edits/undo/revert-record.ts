import { readFile } from 'node:fs/promises';
import type { Draft } from '../draft.js';
import { type Entry, entryOf, sameContent } from '../entry.js';
import { MAX_TEXT_BYTES } from '../text/edit-text.js';
import { withRealFile } from '../transaction/real-file.js';
import { type Conflict, merge } from './merge.js';
import type { KeptEntry, UndoRecord } from './undo-log.js';
import type { UndoStore } from './undo-store.js';

/** `merged` kept someone else's later change. `lost` needs content that the store no longer has. */
export type Reverted = 'restored' | 'merged' | 'lost' | Conflict;

/** What an undo plans on. */
export type Plan = Pick<Draft, 'recorded'> & Partial<Pick<Draft, 'releaseOtherSpelling' | 'renamed'>>;

/** Plans taking back one record, on a draft where the session's later ones have been taken back. */
export async function revertRecord(
  draft: Plan,
  store: UndoStore,
  record: UndoRecord,
  { overwrite = false } = {},
): Promise<Reverted> {
  const { before, after } = record;
  const home = await draft.recorded(record.path);
  const place = record.to === undefined ? home : await draft.recorded(record.to);
  const current = place.entry;
  if (place !== home) {
    if (!current && sameContent(home.entry, before)) return 'restored';
    draft.releaseOtherSpelling?.(home, place);
    if (home.entry) return { reason: `its old name, ${home.path}, is in use again` };
  }

  let entry = current;
  let outcome: Reverted = 'restored';
  if (sameContent(current, before) || (current && sameContent(before, after))) {
    // Only the name or the mode is left to put back.
  } else if (overwrite || sameContent(current, after)) {
    entry = before && (await store.restorable(before));
    if (before && !entry) return 'lost';
  } else {
    if (!before) return { reason: 'the session made it, and it was changed since' };
    if (!after) return { reason: 'the session deleted it, and it was made again since' };
    if (!current) return { reason: 'it was deleted or moved since' };
    if ([current, before, after].some(({ link }) => link)) return { reason: 'it was replaced since' };
    const present = await bytesFor(current, store);
    const [base, wanted] = await Promise.all([store.content(after.sha256), store.content(before.sha256)]);
    if (!present || !base || !wanted)
      return (await store.restorable(before)) ? { reason: 'it was changed since, and is too large to merge' } : 'lost';
    const merged = await merge(present, base, wanted);
    if (!Buffer.isBuffer(merged)) return merged;
    [entry, outcome] = [entryOf(merged, { mode: current.mode }), 'merged'];
  }

  place.entry = undefined;
  home.entry = entry && { ...entry, mode: modeAfterUndo(entry, current, record) };
  if (place !== home) draft.renamed?.(place, home);
  return outcome;
}

/** An entry's content, unless it is too large to hold. What the undo of a later record has put back is in the store. */
export async function bytesFor(entry: KeptEntry | undefined, store: UndoStore): Promise<Buffer | undefined> {
  if (!entry || entry.unread) return undefined;
  if (entry.bytes || !entry.file || entry.place !== 'project') return entry.bytes ?? store.content(entry.sha256);
  return entry.file.size > MAX_TEXT_BYTES ? undefined : withRealFile(entry.file.path, ({ source }) => readFile(source));
}

/** A mode that someone set after the session stays. */
function modeAfterUndo(entry: Entry, current: Entry | undefined, { before, after }: UndoRecord): number | undefined {
  if (entry.link) return undefined;
  // A file that the session made anew has no mode on record, as the umask chose it.
  const left = after && (after.mode ?? current?.mode);
  return current?.mode === undefined || current.mode === left ? (before?.mode ?? current?.mode) : current.mode;
}
