// Most edits replace one file. That is one rename, which no kill or power cut can leave half done, so the only thing
// to settle afterwards is that the undo record agrees with the file. Such a replacement waits for the disk twice:
//
// 1. Before the rename, for the new content and the journal, which holds a copy of the record.
// 2. After it, for the file's folder and the record. With both on the disk it is committed.
//
// Neither its backup nor the blanking of its journal is flushed. So after a power cut, recovery may meet the journal of
// an edit that the caller was told of, or a renamed file with no backup to go back to.
import { stampOf } from '../../files/open-file.js';
import { append, fateOf } from './addition.js';
import { sha256Of, statEntry } from './disk.js';
import type { Change, Journal, WorkFolder } from './journal.js';
import { holdsOurWrite } from './roll-back.js';
import type { Addition } from './steps.js';

/** Past this, writing the record twice costs more than a wait. */
const MAX_RECORD_BYTES = 512 * 1024;

/** A journal's `redo`, if its transaction is a replacement. */
export function redoOf({ changes, moves }: Journal, work: WorkFolder, { content }: Addition): string | undefined {
  const [only] = changes;
  const isReplacement = changes.length === 1 && moves.length === 0 && only?.before?.sha256 && work.held.has(only.slot);
  return isReplacement && content.length <= MAX_RECORD_BYTES ? content.toString('base64') : undefined;
}

/**
 * Completes a replacement that stands, and returns its change if the backup holds another program's late write.
 * Returns nothing for a journal that is to be taken back.
 */
export async function complete({ changes, record, redo }: Journal, work: WorkFolder): Promise<Change[] | undefined> {
  const [change] = changes;
  if (!change || !record || !redo || (await statEntry(work.temporary(change)))) return undefined;
  const [fate, stats] = [await fateOf(record), await statEntry(change.path)];
  if (fate === 'superseded') return [];
  if (stats && stampOf(stats) === change.before?.stamp) return undefined;
  const backup = (await statEntry(work.backup(change.slot))) && (await sha256Of(work.backup(change.slot)));
  if (fate === 'absent') {
    if (backup || !(await holdsOurWrite(change, work))) return undefined;
    await append({ ...record, content: Buffer.from(redo, 'base64') });
  }
  return backup && backup !== change.before?.sha256 ? [change] : [];
}
