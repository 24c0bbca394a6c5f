import { type Input, type Output, type ProjectCall, Tool, defineTool, rare } from '@farhand/tooling';
import { z } from 'zod';
import { changeList, changeShape } from '../change-arguments.js';
import { EditResult } from '../edit-result.js';
import { EditTool } from '../edit-tool.js';

const spec = defineTool({
  name: 'edit_project_files',
  description:
    'Change files, all or nothing. Usually {path, edits:[{old_text, new_text}]}: old_text must match the original ' +
    'exactly once; no read is needed. Line endings and encoding are kept. replace_range, occurrence, overwriting (write), delete and ' +
    'rename need expected_read_revision.',
  category: 'files',
  listing: 'default',
  scopes: ['project:write'],
  effect: 'edit',
  target: 'project',
  input: z.strictObject({ changes: changeList(z.strictObject(changeShape)), dry_run: rare(z.boolean().optional()) }),
  output: EditResult,
  subject: ({ changes }) => changes.map(({ path }) => path).join(', '),
});

@Tool(spec)
export class EditProjectFiles extends EditTool {
  run({ changes, dry_run }: Input<typeof spec>, call: ProjectCall): Promise<Output<typeof spec>> {
    return this.editor.batch(call, changes, dry_run);
  }
}
