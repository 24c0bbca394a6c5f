import { z } from 'zod';
import { OpaqueId } from '../ids.js';
import { defineOperation } from '../operation.js';
import { ChangedFile } from './snapshots.js';

const Line = z.int().min(1);

export const LineRange = z.object({ start_line: Line, end_line: Line });
export type LineRange = z.infer<typeof LineRange>;

const TextEdit = z.object({
  kind: z.enum(['replace', 'insert_before', 'insert_after']),
  find: z.string().min(1),
  text: z.string(),
  /** Changes every match, provided that there are this many. Without it, there must be one. */
  count: z.union([Line, z.literal('any')]).optional(),
  occurrence: Line.optional(),
  scope: LineRange.optional(),
});
export type TextEdit = z.infer<typeof TextEdit>;

/** Replaces whole lines. With none to replace it inserts, and its guards concern the line that will follow. */
const LineEdit = z.object({
  kind: z.literal('lines'),
  start: Line,
  length: z.int().min(0),
  text: z.string(),
  expectedSha256: z.string().optional(),
  expectedPrefix: z.string().optional(),
});
export type LineEdit = z.infer<typeof LineEdit>;

const Edit = z.union([TextEdit, LineEdit]);
export type Edit = z.infer<typeof Edit>;

const guarded = { path: z.string(), revision: z.string().optional(), sha256: z.string().optional() };

const FileChange = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('edit'), ...guarded, edits: z.array(Edit).min(1).max(20) }),
  /** Makes the file or, given a guard, replaces it. */
  z.object({ kind: z.enum(['create', 'write']), ...guarded, content: z.string() }),
  z.object({ kind: z.literal('delete'), ...guarded }),
  z.object({ kind: z.literal('rename'), ...guarded, to: z.string() }),
]);
export type FileChange = z.infer<typeof FileChange>;

export const EditedFile = z.object({
  kind: z.enum(['edit', 'create', 'write', 'delete', 'rename']),
  path: z.string(),
  to_path: z.string().optional(),
  changed: z.boolean(),
  /** Of the file as it now is. A dry run gives none. */
  read_revision: z.string().optional(),
  sha256: z.string().optional(),
  bytes: z.int().optional(),
});
export type EditedFile = z.infer<typeof EditedFile>;

/** What a language server holds against a place in a file. */
export const SourceProblem = z.object({
  path: z.string(),
  line: Line,
  column: Line,
  code: z.string().optional(),
  message: z.string(),
});
export type SourceProblem = z.infer<typeof SourceProblem>;

export const EditOutcome = z.object({
  files: z.array(EditedFile),
  warnings: z.array(z.string()),
  /** Those that a running language server found in time. */
  newErrors: z.array(SourceProblem).optional(),
});
export type EditOutcome = z.infer<typeof EditOutcome>;

/** The session whose undo record gets the changes. */
const sessionId = OpaqueId.optional();

export const editFiles = defineOperation({
  name: 'edits.change',
  scope: 'project',
  effect: 'once',
  input: z.object({ changes: z.array(FileChange).min(1).max(16), dryRun: z.boolean(), sessionId }),
  output: EditOutcome,
});

export const MatchingMode = z.enum(['unique', 'exact_unique', 'first_match']);
export type MatchingMode = z.infer<typeof MatchingMode>;

/** Codex's format or a unified diff: the text says which. */
const patch = { patch: z.string(), matching: MatchingMode.optional() };
const PatchOutcome = EditOutcome.extend({ insertions: z.int(), deletions: z.int() });
export type PatchOutcome = z.infer<typeof PatchOutcome>;

export const applyPatch = defineOperation({
  name: 'edits.patch',
  scope: 'project',
  effect: 'once',
  input: z.object({ ...patch, sessionId }),
  output: PatchOutcome,
});

export const checkPatch = defineOperation({
  name: 'edits.check_patch',
  scope: 'project',
  effect: 'read',
  input: z.object(patch),
  output: PatchOutcome,
});

/** Each file with its unified diff, or with a `notice` of why there is none. */
export const EditPreview = z.array(ChangedFile.extend({ diff: z.string(), notice: z.string().optional() }));
export type EditPreview = z.infer<typeof EditPreview>;

/** What an edit or a patch would do to the files as they are now. It fails as that would. */
export const previewEdit = defineOperation({
  name: 'edits.preview',
  scope: 'project',
  effect: 'read',
  input: z.union([z.object({ changes: z.array(FileChange).min(1).max(16) }), z.object(patch)]),
  output: EditPreview,
});
