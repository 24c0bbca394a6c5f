import { type EditedFile, clip } from '@farhand/protocol';
import { readdir } from 'node:fs/promises';
import { join, relative } from 'node:path';
import type { TextEdit } from 'vscode-languageserver-protocol';
import type { Draft, Slot } from '../../edits/draft.js';
import { bytesOf, entryOf } from '../../edits/entry.js';
import { editedFile } from '../../edits/report.js';
import { withLf } from '../../edits/text/lines.js';
import { applySplices } from '../../edits/text/splice.js';
import type { Language } from '../languages/language.js';
import { Source } from '../source.js';
import { type RenameStep, renameRefused } from './rename-steps.js';

/** Plans a rename's steps on a draft. */
export async function planRename(draft: Draft, language: Language, steps: RenameStep[]): Promise<EditedFile[]> {
  for (const step of steps) {
    const slot = await draft.name(step.path);
    if ('edits' in step) {
      const entry = draft.existing(slot);
      const source = new Source(draft.project, language, slot.path, bytesOf(entry, slot.path));
      slot.entry = entryOf(withEdits(source, step.edits), entry);
    } else await (slot.original.isFolder ? moveFolder(draft, step.path, step.to) : move(draft, slot, step.to));
  }
  return draft
    .changes()
    .map(({ path, to, before, after }) =>
      editedFile({ kind: to ? 'rename' : 'edit', path, to_path: to }, before, after),
    )
    .sort((a, b) => Number(a.path > b.path) - Number(a.path < b.path));
}

/** The file's bytes, with only those under the edits changed. */
export function withEdits(source: Source, edits: TextEdit[]): Buffer {
  const { file, text, path } = source;
  const { encode } = file.encoding;
  const spans = edits.map(({ range, newText }) => ({
    from: source.offsetOf(range.start),
    to: source.offsetOf(range.end),
    units: encode(withLf(newText)),
  }));
  let [offset, end] = [0, 0];
  const splices = spans
    .sort((a, b) => a.from - b.from || a.to - b.to)
    .map(({ from, to, units }) => {
      if (from < offset || to < from) throw renameRefused(`The server's edits to ${clip(path, 200)} overlap.`);
      const start = end + encode(text.slice(offset, from)).length;
      [offset, end] = [to, start + encode(text.slice(from, to)).length];
      return { start, end, units };
    });
  return applySplices(file, splices);
}

async function move(draft: Draft, from: Slot, to: string): Promise<void> {
  const entry = draft.existing(from);
  const destination = await draft.name(to);
  draft.requireFree(destination, from);
  [from.entry, destination.entry] = [undefined, entry];
  draft.renamed(from, destination);
}

async function moveFolder(draft: Draft, from: string, to: string): Promise<void> {
  const folder = join(draft.project.root, from);
  for (const entry of await readdir(folder, { recursive: true, withFileTypes: true })) {
    const inner = relative(folder, join(entry.parentPath, entry.name));
    if (draft.project.secrets.hides(join(from, inner))) throw renameRefused('The rename would move a secret file.');
    if (!entry.isDirectory()) await move(draft, await draft.name(join(from, inner)), join(to, inner));
  }
}
