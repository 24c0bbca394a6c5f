import { unlessEmpty } from '@farhand/protocol';
import { type Input, type Output, type ProjectCall, ProjectPath, Tool, defineTool } from '@farhand/tooling';
import { z } from 'zod';
import { FileText, Revision, Sha256 } from '../arguments.js';
import { NewErrors, Warnings } from '../edit-result.js';
import { EditTool } from '../edit-tool.js';

const spec = defineTool({
  name: 'write_project_file',
  description:
    'Create a text file, with any folders it needs. To replace one, set overwrite and give its expected_read_revision.',
  category: 'files',
  listing: 'extended',
  scopes: ['project:write'],
  effect: 'edit',
  target: 'project',
  input: z.strictObject({
    path: ProjectPath,
    content: FileText,
    overwrite: z.boolean().optional(),
    expected_read_revision: Revision.optional(),
    expected_sha256: Sha256.optional().describe('The older guard, in place of a revision'),
  }),
  output: z.object({
    created: z.boolean(),
    overwritten: z.boolean(),
    bytes_written: z.int().optional(),
    sha256: z.string().optional(),
    read_revision: z.string().optional(),
    new_errors: NewErrors,
    warnings: Warnings,
  }),
  subject: ({ path }) => path,
});

@Tool(spec)
export class WriteProjectFile extends EditTool {
  async run(
    { path, content, overwrite, ...guard }: Input<typeof spec>,
    call: ProjectCall,
  ): Promise<Output<typeof spec>> {
    const { files, warnings, newErrors } = await this.editor.change(call, [
      overwrite
        ? { kind: 'write', path, content, revision: guard.expected_read_revision, sha256: guard.expected_sha256 }
        : { kind: 'create', path, content },
    ]);
    const [file] = files;
    const created = file?.kind === 'create';
    return {
      ...file,
      created,
      overwritten: !created,
      bytes_written: file?.bytes,
      new_errors: newErrors,
      warnings: unlessEmpty(warnings),
    };
  }
}
