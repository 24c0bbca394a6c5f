import { DomainError } from '@farhand/protocol';
import { type Input, type Output, type ProjectCall, ProjectPath, Tool, defineTool } from '@farhand/tooling';
import { z } from 'zod';
import { Sha256 } from '../arguments.js';
import { EditList, changeList, changeShape } from '../change-arguments.js';
import { EditResult } from '../edit-result.js';
import { EditTool } from '../edit-tool.js';

const spec = defineTool({
  name: 'apply_text_edits',
  description:
    "The older form of edit_project_files, guarded by a file's SHA-256. Takes changes, or one path and its edits.",
  category: 'files',
  listing: 'hidden',
  scopes: ['project:write'],
  effect: 'edit',
  target: 'project',
  input: z.strictObject({
    changes: changeList(z.strictObject({ ...changeShape, expected_sha256: Sha256.optional() })).optional(),
    path: ProjectPath.optional(),
    edits: EditList.optional(),
    expected_file_sha256: Sha256.optional(),
    dry_run: z.boolean().optional(),
  }),
  output: EditResult,
  subject: ({ changes, path = '' }) => changes?.map((change) => change.path).join(', ') ?? path,
});

@Tool(spec)
export class ApplyTextEdits extends EditTool {
  run({ changes, dry_run, ...single }: Input<typeof spec>, call: ProjectCall): Promise<Output<typeof spec>> {
    const { path, edits, expected_file_sha256: expected_sha256 } = single;
    if (changes && Object.keys(single).length === 0) return this.editor.batch(call, changes, dry_run);
    if (!changes && path && edits) return this.editor.batch(call, [{ path, edits, expected_sha256 }], dry_run);
    throw new DomainError(
      'invalid_arguments',
      'The edits are missing, or given twice.',
      'Give changes, or path and edits.',
    );
  }
}
