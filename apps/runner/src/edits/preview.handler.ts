import { type EditPreview, type InputOf, previewEdit } from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import { structuredPatch } from 'diff';
import { Handles, type ProjectRequest } from '../connection/handles.js';
import type { Masks } from '../masking/masks.js';
import { ProjectMasks } from '../programs/masks/project-masks.js';
import { Draft, type DraftChange } from './draft.js';
import type { Entry } from './entry.js';
import { planPatch } from './patches/plan-patch.js';
import { planChanges } from './plan-changes.js';

const MAX_BYTES = 512 * 1024;
const DIFF_PATIENCE_MS = 1000;

/** Shows a person who is asked to approve an edit what it does. */
@Injectable()
export class PreviewHandler {
  constructor(private readonly masks: ProjectMasks) {}

  @Handles(previewEdit)
  async preview(input: InputOf<typeof previewEdit>, { project }: ProjectRequest): Promise<EditPreview> {
    const draft = new Draft(project);
    await ('changes' in input ? planChanges(draft, input.changes) : planPatch(draft, input.patch, input.matching));
    const masks = await this.masks.inFiles(project);
    let room = MAX_BYTES;
    return draft.changes().map((change) => {
      const file = describe(change, masks);
      room -= Buffer.byteLength(file.diff);
      return room >= 0 ? file : { ...file, diff: '', notice: 'This diff is too long to show.' };
    });
  }
}

function describe({ path, to, before, after }: DraftChange, masks: Masks): EditPreview[number] {
  const status = to !== undefined ? 'renamed' : !before ? 'added' : after ? 'modified' : 'deleted';
  const file = { path: to ?? path, from: to && path, status, additions: 0, deletions: 0, diff: '' } as const;
  if (before?.sha256 === after?.sha256) return file;
  const [was, is] = [textOf(before, masks), textOf(after, masks)];
  if (was === undefined || is === undefined) return { ...file, notice: 'Its content is binary, or too large to show.' };
  const patch = structuredPatch('', '', was, is, '', '', { context: 3, timeout: DIFF_PATIENCE_MS });
  if (!patch) return { ...file, notice: 'The two versions differ too much to be lined up.' };
  const lines = patch.hunks.flatMap((hunk) => [
    `@@ -${hunk.oldStart},${hunk.oldLines} +${hunk.newStart},${hunk.newLines} @@`,
    ...hunk.lines,
  ]);
  const count = (sign: string): number => lines.filter((line) => line.startsWith(sign)).length;
  const notice = lines.length === 0 ? 'It changes only what is masked here, or bytes that are not text.' : undefined;
  return {
    ...file,
    additions: count('+'),
    deletions: count('-'),
    diff: lines.map((line) => `${line}\n`).join(''),
    notice,
  };
}

function textOf(entry: Entry | undefined, masks: Masks): string | undefined {
  if (!entry) return '';
  return entry.bytes && !entry.bytes.includes(0) ? masks.apply(entry.bytes.toString()) : undefined;
}
