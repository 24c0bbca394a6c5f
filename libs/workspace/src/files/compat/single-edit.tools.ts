import { type Edit, unlessEmpty } from '@farhand/protocol';
import { type ProjectCall, ProjectPath, Tool, defineTool } from '@farhand/tooling';
import type { Type } from '@nestjs/common';
import { z } from 'zod';
import { FileText, LineNumber, Sha256, SoughtText } from '../arguments.js';
import { BACKWARD_RANGE, isForward } from '../change-arguments.js';
import { NewErrors, Warnings } from '../edit-result.js';
import { EditTool } from '../edit-tool.js';

const Result = z.object({
  changed: z.boolean(),
  read_revision: z.string().optional(),
  sha256: z.string().optional(),
  new_errors: NewErrors,
  warnings: Warnings,
});

const OnFile = z.strictObject({ path: ProjectPath });

/** The older line and pattern tools differ only in how their arguments spell one edit. */
function singleEditTool<Arguments extends { path: string }>(
  name: string,
  kind: string,
  input: z.ZodObject & z.ZodType<Arguments>,
  toEdit: (input: Arguments) => Edit & { fileSha256?: string },
): Type {
  const spec = defineTool({
    name,
    description: `The older form of edit_project_files with one ${kind} edit.`,
    category: 'files',
    listing: 'hidden',
    scopes: ['project:write'],
    effect: 'edit',
    target: 'project',
    input,
    output: Result,
    subject: ({ path }) => path,
  });

  @Tool(spec)
  class SingleEdit extends EditTool {
    async run(given: Record<string, unknown>, call: ProjectCall): Promise<z.input<typeof Result>> {
      const { path } = given as Arguments;
      const { fileSha256: sha256, ...edit } = toEdit(given as Arguments);
      const { files, warnings, newErrors } = await this.editor.change(call, [
        { kind: 'edit', path, sha256, edits: [edit] },
      ]);
      return { changed: false, ...files[0], new_errors: newErrors, warnings: unlessEmpty(warnings) };
    }
  }
  return SingleEdit;
}

const OnLines = OnFile.extend({
  start_line: LineNumber,
  end_line: LineNumber,
  expected_old_sha256: Sha256.optional().describe('Of those lines'),
  expected_old_prefix: FileText.optional(),
});

function replaceLines(input: z.output<typeof OnLines> & { new_text?: string }): Edit {
  return {
    kind: 'lines',
    start: input.start_line,
    length: input.end_line - input.start_line + 1,
    text: input.new_text ?? '',
    expectedSha256: input.expected_old_sha256,
    expectedPrefix: input.expected_old_prefix,
  };
}

export const singleEditTools = [
  singleEditTool(
    'replace_line_range',
    'replace_range',
    OnLines.extend({ new_text: FileText }).refine(isForward, BACKWARD_RANGE),
    replaceLines,
  ),
  singleEditTool('delete_line_range', 'replace_range', OnLines.refine(isForward, BACKWARD_RANGE), replaceLines),
  singleEditTool(
    'insert_at_line',
    'insert_before',
    OnFile.extend({
      line: LineNumber.describe('The text goes before this line. One past the last appends'),
      text: FileText,
      expected_anchor_sha256: Sha256.optional().describe('Of that line'),
      expected_anchor_prefix: FileText.optional(),
    }),
    ({ line, text, expected_anchor_sha256: expectedSha256, expected_anchor_prefix: expectedPrefix }) => ({
      kind: 'lines',
      start: line,
      length: 0,
      text,
      expectedSha256,
      expectedPrefix,
    }),
  ),
  singleEditTool(
    'replace_in_file',
    'replace_exact',
    OnFile.extend({
      old: SoughtText,
      new: FileText,
      expected_replacements: z.int().min(1).optional(),
      allow_multiple: z.boolean().optional(),
    }),
    (input) => ({
      kind: 'replace',
      find: input.old,
      text: input.new,
      count: input.expected_replacements ?? (input.allow_multiple ? 'any' : undefined),
    }),
  ),
  singleEditTool(
    'replace_exact_block',
    'replace_exact',
    OnFile.extend({
      old_text: SoughtText,
      new_text: FileText,
      expected_old_sha256: Sha256.optional().describe('Of the whole file'),
    }),
    (input) => ({ kind: 'replace', find: input.old_text, text: input.new_text, fileSha256: input.expected_old_sha256 }),
  ),
  ...(['insert_before', 'insert_after'] as const).map((kind) =>
    singleEditTool(`${kind}_pattern`, kind, OnFile.extend({ pattern: SoughtText, text: FileText }), (input) => ({
      kind,
      find: input.pattern,
      text: input.text,
    })),
  ),
];
