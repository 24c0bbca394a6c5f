import { type EditedFile, DomainError, type FileChange, clip } from '@farhand/protocol';
import { revisionOf, staleRevision } from '../files/revision.js';
import { type Draft, type Slot, sameFile } from './draft.js';
import { type Entry, bytesOf, entryOf } from './entry.js';
import { about, editedFile } from './report.js';
import { editText, rewriteText } from './text/edit-text.js';

/** Plans a batch on a draft. No two changes may concern one file, so each meets the original content. */
export async function planChanges(draft: Draft, changes: readonly FileChange[]): Promise<EditedFile[]> {
  const claimed = new Map<Slot, string>();
  const claim = (slot: Slot, given: string): Slot => {
    const earlier = claimed.get(slot);
    if (earlier !== undefined) throw sameFile(earlier, given);
    claimed.set(slot, given);
    return slot;
  };

  const files: EditedFile[] = [];
  for (const change of changes) {
    const { kind, path } = change;
    const slot = claim(await (kind === 'delete' || kind === 'rename' ? draft.name(path) : draft.file(path)), path);
    const before = slot.entry;
    if (change.kind === 'rename') {
      const entry = guarded(draft, slot, change);
      const destination = claim(await draft.destination(change.to, slot), change.to);
      draft.requireFree(destination, slot);
      [slot.entry, destination.entry] = [undefined, entry];
      draft.renamed(slot, destination);
      files.push(editedFile({ kind, path, to_path: change.to }, before, entry));
    } else {
      slot.entry = await entryAfter(draft, slot, change);
      files.push(editedFile({ kind: kind === 'write' && !before ? 'create' : kind, path }, before, slot.entry));
    }
  }
  return files;
}

async function entryAfter(
  draft: Draft,
  slot: Slot,
  change: Exclude<FileChange, { kind: 'rename' }>,
): Promise<Entry | undefined> {
  const { path } = change;
  if ('content' in change && !isGuarded(change) && (change.kind === 'create' || !slot.entry)) {
    draft.requireFree(slot);
    return entryOf(Buffer.from(change.content));
  }
  const entry = guarded(draft, slot, change);
  if (change.kind === 'delete') return undefined;
  const bytes = bytesOf(entry, path);
  if (change.kind !== 'edit') return entryOf(rewriteText(path, bytes, change.content), entry);
  return entryOf(await about(path, entry, () => editText(path, bytes, change.edits)), entry);
}

function isGuarded({ revision, sha256 }: FileChange): boolean {
  return revision !== undefined || sha256 !== undefined;
}

/** The slot's entry, once the caller has shown that it knows what it is about to change. A link holds nothing to know. */
function guarded(draft: Draft, slot: Slot, change: FileChange): Entry {
  const entry = draft.existing(slot);
  if (entry.link) return entry;
  const { kind, path, revision = revisionOf(entry.sha256), sha256 = entry.sha256 } = change;
  if (revision !== revisionOf(entry.sha256) || sha256 !== entry.sha256) throw staleRevision(path);
  if (kind !== 'edit' && !isGuarded(change)) {
    throw new DomainError(
      'read_revision_required',
      `To ${kind === 'write' ? 'overwrite' : kind} ${clip(path, 200)} needs its expected_read_revision.`,
      'Read it first.',
      { details: { path } },
    );
  }
  return entry;
}
