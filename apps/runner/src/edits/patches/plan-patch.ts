import { type EditedFile, DomainError, type MatchingMode, type PatchOutcome, clip } from '@farhand/protocol';
import type { Draft, Slot } from '../draft.js';
import { type Entry, bytesOf, entryOf } from '../entry.js';
import { about, editedFile } from '../report.js';
import { withExecutable } from '../transaction/steps.js';
import { parsePatch } from './parse-patch.js';
import { isBlob, patchText } from './patch-text.js';
import { type FilePatch, oldSide } from './patch.js';
import type { Rules } from './place-hunks.js';

const NOTHING = Buffer.alloc(0);

interface Source {
  slot: Slot;
  entry: Entry;
}

/** Plans a patch of either format on a draft. */
export async function planPatch(
  draft: Draft,
  text: string,
  matching: MatchingMode = 'unique',
): Promise<Omit<PatchOutcome, 'warnings'>> {
  const { format, files: patches, warnings } = parsePatch(text);
  draft.warnings.push(...warnings);
  const rules = { format, matching, warnings: draft.warnings };

  // Git's renames, copies and deletions all speak of the tree as it was, wherever they stand in the diff.
  // What no single diff can say, such as an edit and then a rename of one file, is a series of commits.
  const sources = new Map<FilePatch, Source | undefined>();
  if (format === 'unified') {
    const follows = (patch: FilePatch, { from, to }: FilePatch): boolean =>
      to === patch.from && (patch.to === undefined || (from === to && !patch.copy));
    const readsEarly = (patch: FilePatch, index: number): boolean =>
      patch.from !== patch.to && !patches.slice(0, index).some((earlier) => follows(patch, earlier));
    const early = patches.filter(readsEarly).sort((a, b) => Number(b.copy ?? false) - Number(a.copy ?? false));
    for (const patch of early) sources.set(patch, await takeSource(draft, patch));
  }
  const files: EditedFile[] = [];
  for (const patch of patches) {
    files.push(await planFile(draft, patch, sources.get(patch) ?? (await takeSource(draft, patch)), rules));
  }
  const signs = patches.flatMap(({ hunks }) => hunks.flatMap(({ lines }) => lines.map(({ sign }) => sign)));
  const count = (wanted: string): number => signs.filter((sign) => sign === wanted).length;
  return { files, insertions: count('+'), deletions: count('-') };
}

/** What a patch starts from. A file that is deleted or renamed gives up its name here. */
async function takeSource(draft: Draft, { from, to, hunks, link, copy }: FilePatch): Promise<Source | undefined> {
  if (from === undefined) return undefined;
  const slot = await (from === to && !link ? draft.file(from) : draft.name(from));
  // A diff that only adds lines at the very top often names a new file on both sides.
  const creates = hunks.length === 1 && hunks.every((hunk) => hunk.offset === 0 && oldSide(hunk).length === 0);
  if (!slot.entry && from === to && creates) return undefined;
  const entry = draft.existing(slot);
  if (hunks.length > 0 && !entry.link !== !link) {
    const message = `${clip(from, 200)} is ${link ? 'not ' : ''}a link, unlike what the patch changes.`;
    throw new DomainError('context_mismatch', message, 'Change its content and its name in separate steps.');
  }
  if (from !== to && !copy) slot.entry = undefined;
  return { slot, entry };
}

async function planFile(draft: Draft, patch: FilePatch, source: Source | undefined, rules: Rules): Promise<EditedFile> {
  const { from = patch.to ?? '', to, hunks, copy, executable } = patch;
  const before = source?.entry ?? entryOf(NOTHING, { link: patch.link, executable });
  let after = before;
  if (hunks.length > 0) {
    after = entryOf(await about(from, before, () => patchText(from, bytesOf(before, from), patch, rules)), before);
  }
  if (after.mode !== undefined) after = { ...after, mode: withExecutable(after.mode, executable) };
  // A file that this patch made has no mode yet.
  else if (executable !== undefined) after = { ...after, executable };

  if (to === undefined) {
    if (rules.format === 'unified') requireAllRemoved(from, patch, before, after);
    return editedFile({ kind: 'delete', path: from }, before, undefined);
  }
  if (source && from === to) {
    source.slot.entry = after;
    return editedFile({ kind: 'edit', path: to }, before, after);
  }
  const moved = copy ? undefined : source?.slot;
  const destination = await (moved ? draft.destination(to, moved) : draft.name(to));
  draft.requireFree(destination, moved);
  destination.entry = after;
  if (!moved) return editedFile({ kind: 'create', path: to }, undefined, after);
  draft.renamed(moved, destination);
  return editedFile({ kind: 'rename', path: from, to_path: to }, before, after);
}

/** A diff deletes only content that it has shown, line by line or by Git's id for it. */
function requireAllRemoved(path: string, { blob }: FilePatch, before: Entry, after: Entry): void {
  const left = bytesOf(after, path).toString();
  if (left === '' || left === '\ufeff' || isBlob(bytesOf(before, path), blob)) return;
  throw new DomainError(
    'context_mismatch',
    `The diff deletes ${clip(path, 200)}, which holds lines that the diff does not remove.`,
    'Read it, then delete it with edit_project_files.',
    { details: { path } },
  );
}
