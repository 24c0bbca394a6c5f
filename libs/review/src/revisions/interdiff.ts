import { FileText, RevisionFile } from '@farhand/protocol';
import type { CommentPlace } from '@farhand/view-models';
import { type StructuredPatchHunk, applyPatch, parsePatch, reversePatch, structuredPatch } from 'diff';

const PATIENCE_MS = 500;
const CONTEXT_LINES = 3;

/** A file as one revision has it. */
export interface FileVersion {
  file: RevisionFile;
  text?: FileText;
}

/** How a file went from one revision to a later one, either of which may lack it. Nothing if too little of it was kept to tell. */
export function hunksBetween(
  earlier: FileVersion | undefined,
  later: FileVersion | undefined,
  context = CONTEXT_LINES,
): StructuredPatchHunk[] | undefined {
  const before = earlier ? earlier.text?.content : openingOf(later);
  const after = later ? later.text?.content : openingOf(earlier);
  if (before === undefined || after === undefined) return undefined;
  return structuredPatch('', '', before, after, '', '', { context, timeout: PATIENCE_MS })?.hunks;
}

export function formatHunks(hunks: StructuredPatchHunk[]): string {
  return hunks
    .map(
      ({ oldStart, oldLines, newStart, newLines, lines }) =>
        `@@ -${oldStart},${oldLines} +${newStart},${newLines} @@\n${lines.join('\n')}\n`,
    )
    .join('');
}

/** Whether a later revision changed the lines that a comment is on, or added some right beside them. */
export function isTouched(
  { side, line, end_line }: CommentPlace,
  earlier: FileVersion | undefined,
  later: FileVersion | undefined,
): boolean {
  if (earlier?.file.key === later?.file.key) return false;
  const hunks = side === 'after' ? hunksBetween(earlier, later, 0) : undefined;
  return (
    hunks?.some(({ oldStart, oldLines }) =>
      oldLines === 0
        ? oldStart >= line && oldStart <= end_line + 1
        : oldStart <= end_line && oldStart + oldLines > line,
    ) ?? true
  );
}

/** The file as it was when the session began. */
function openingOf(version: FileVersion | undefined): string | undefined {
  if (version?.text?.content === undefined || version.text.isCut) return undefined;
  if (version.file.status === 'added') return '';
  try {
    const [patch] = parsePatch(version.text.diff);
    const opening = patch && applyPatch(version.text.content, reversePatch(patch), { autoConvertLineEndings: false });
    return opening === false ? undefined : opening;
  } catch {
    return undefined;
  }
}
