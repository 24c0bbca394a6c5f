import { DomainError } from '@farhand/protocol';
import type { Conflict } from './merge.js';
import { type UndoRecord, shownPath } from './undo-log.js';

export const LOST = "its earlier content is no longer in the runner's undo store";

/** How the records of one undo have fared. Paths are as a result shows them. */
export class Tally {
  readonly undone = new Set<UndoRecord>();
  /** The files in which someone else's later change stays. */
  readonly merged = new Set<string>();
  /** The reasons, by path. */
  readonly notUndone = new Map<string, string>();
  /** Unless the caller has said what to do with these, they stop the whole undo. */
  readonly conflicts = new Map<string, Conflict>();

  leave(record: UndoRecord, reason: string): void {
    const path = shownPath({ ...record, path: record.to ?? record.path });
    if (!this.notUndone.has(path)) this.notUndone.set(path, reason);
  }
}

/** A path that has become a secret, a pipe or a way out of the project stops only its own undo. */
export function asConflict(error: unknown): Conflict {
  if (error instanceof DomainError && error.kind !== 'too_large') return { reason: error.message };
  throw error;
}
