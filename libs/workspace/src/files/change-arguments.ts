import type { Edit, FileChange } from '@farhand/protocol';
import { ProjectPath, rare } from '@farhand/tooling';
import { z } from 'zod';
import { FileText, LineNumber, Revision, SoughtText } from './arguments.js';

const MAX_BATCH_BYTES = 1024 * 1024;
const PLACE = ['occurrence', 'line_scope'];

/** For each kind, the fields that it needs and those that it also takes. */
type Fields = Record<string, { needs: string[]; takes: string[] }>;

const EDIT_FIELDS = {
  replace_exact: { needs: ['old_text', 'new_text'], takes: [...PLACE, 'expected_match_count'] },
  delete_exact: { needs: ['old_text'], takes: [...PLACE, 'expected_match_count'] },
  insert_before: { needs: ['anchor_text', 'new_text'], takes: PLACE },
  insert_after: { needs: ['anchor_text', 'new_text'], takes: PLACE },
  replace_range: { needs: ['start_line', 'end_line', 'new_text'], takes: [] },
} satisfies Fields;

type EditKind = keyof typeof EDIT_FIELDS;

const GUARDS = ['expected_read_revision', 'expected_sha256'];

const CHANGE_FIELDS = {
  edit: { needs: ['path', 'edits'], takes: GUARDS },
  create: { needs: ['path', 'content'], takes: [] },
  write: { needs: ['path', 'content'], takes: GUARDS },
  delete: { needs: ['path'], takes: GUARDS },
  rename: { needs: ['path', 'to_path'], takes: GUARDS },
} satisfies Fields;

/** The schemas are flat, because hosts handle unions badly, so which fields go together is checked here. */
function checkFields(fields: Fields, kind: string, value: object, context: z.RefinementCtx): void {
  const { needs = [], takes = [] } = fields[kind] ?? {};
  const report = (field: string, message: string): void => context.addIssue({ code: 'custom', path: [field], message });
  for (const field of needs) if (!(field in value)) report(field, `required for kind ${kind}`);
  for (const [field, given] of Object.entries(value)) {
    if (given !== '' && !['kind', ...needs, ...takes].includes(field)) report(field, `does not go with kind ${kind}`);
  }
}

function kindsOf<Table extends Fields>(fields: Table): (keyof Table & string)[] {
  return Object.keys(fields);
}

function editKind({ kind, start_line }: { kind?: EditKind; start_line?: number }): EditKind {
  return kind ?? (start_line === undefined ? 'replace_exact' : 'replace_range');
}

function changeKind({ kind, content, to_path, edits }: ChangeArgument): keyof typeof CHANGE_FIELDS {
  const hasContent = content !== undefined && (content !== '' || (edits ?? to_path) === undefined);
  return kind ?? (hasContent ? 'write' : to_path !== undefined ? 'rename' : 'edit');
}

export function isForward({
  start_line = 1,
  end_line = Infinity,
}: {
  start_line?: number;
  end_line?: number;
}): boolean {
  return start_line <= end_line;
}

export const BACKWARD_RANGE = { path: ['end_line'], error: 'is before start_line' };

const EditArgument = z
  .strictObject({
    kind: z.enum(kindsOf(EDIT_FIELDS)).optional(),
    old_text: SoughtText.optional(),
    new_text: FileText.optional(),
    anchor_text: SoughtText.optional(),
    start_line: LineNumber.optional(),
    end_line: LineNumber.optional(),
    expected_match_count: z.int().min(1).max(1024).optional().describe('Replace all of this many matches'),
    occurrence: LineNumber.optional(),
    line_scope: rare(
      z.strictObject({ start_line: LineNumber, end_line: LineNumber }).refine(isForward, BACKWARD_RANGE).optional(),
    ),
  })
  .superRefine((edit, context) => checkFields(EDIT_FIELDS, editKind(edit), edit, context))
  .refine(isForward, BACKWARD_RANGE)
  .refine((edit) => edit.occurrence === undefined || edit.expected_match_count === undefined, {
    path: ['occurrence'],
    error: 'does not go with expected_match_count',
  });

export const EditList = z.array(EditArgument).min(1).max(20);

export const changeShape = {
  kind: z.enum(kindsOf(CHANGE_FIELDS)).optional(),
  path: ProjectPath,
  edits: EditList.optional(),
  content: FileText.optional(),
  to_path: ProjectPath.optional(),
  expected_read_revision: Revision.optional(),
};

export type ChangeArgument = z.output<z.ZodObject<typeof changeShape>> & { expected_sha256?: string };

export function changeList<Change extends z.ZodType<ChangeArgument>>(change: Change): z.ZodArray<Change> {
  return z
    .array(change.superRefine((value, context) => checkFields(CHANGE_FIELDS, changeKind(value), value, context)))
    .min(1)
    .max(16)
    .refine((changes) => textBytes(changes) <= MAX_BATCH_BYTES, `at most ${MAX_BATCH_BYTES} bytes of text in all`);
}

function textBytes(changes: ChangeArgument[]): number {
  const edits = changes.flatMap((change) => change.edits ?? []);
  const texts = [
    ...changes.map(({ content }) => content),
    ...edits.flatMap((e) => [e.old_text, e.new_text, e.anchor_text]),
  ];
  return texts.reduce((sum, text = '') => sum + Buffer.byteLength(text), 0);
}

/** Whether a change picks its place by position, which means nothing unless the file is as it was read. */
export function isPositional({ edits = [] }: ChangeArgument): boolean {
  return edits.some((edit) => editKind(edit) === 'replace_range' || PLACE.some((field) => field in edit));
}

export function toFileChange(change: ChangeArgument): FileChange {
  const kind = changeKind(change);
  const { path, edits = [], content = '', to_path: to = '' } = change;
  const file = { path, revision: change.expected_read_revision, sha256: change.expected_sha256 };
  if (kind === 'edit') return { kind, ...file, edits: edits.map(toEdit) };
  if (kind === 'rename') return { kind, ...file, to };
  return kind === 'delete' ? { kind, ...file } : { kind, ...file, content };
}

function toEdit(edit: z.output<typeof EditArgument>): Edit {
  const kind = editKind(edit);
  const { new_text: text = '', start_line: start = 1, end_line: end = 1 } = edit;
  if (kind === 'replace_range') return { kind: 'lines', start, length: end - start + 1, text };
  return {
    kind: kind === 'insert_before' || kind === 'insert_after' ? kind : 'replace',
    find: edit.old_text ?? edit.anchor_text ?? '',
    text,
    count: edit.expected_match_count,
    occurrence: edit.occurrence,
    scope: edit.line_scope,
  };
}
