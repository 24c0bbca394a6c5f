import { type Input, type Output, type ProjectCall, Tool, defineTool } from '@farhand/tooling';
import { z } from 'zod';
import { DenySensitivePaths, PatchText } from '../arguments.js';
import { DiffResult, diffResult, patchSubject } from '../diff-result.js';
import { EditTool } from '../edit-tool.js';

const spec = defineTool({
  name: 'apply_patch_checked',
  description: 'The older form of apply_unified_diff.',
  category: 'files',
  listing: 'hidden',
  scopes: ['project:write'],
  effect: 'edit',
  target: 'project',
  input: z.strictObject({ patch: PatchText, deny_sensitive_paths: DenySensitivePaths }),
  output: DiffResult,
  subject: ({ patch }) => patchSubject(patch),
});

@Tool(spec)
export class ApplyPatchChecked extends EditTool {
  async run({ patch }: Input<typeof spec>, call: ProjectCall): Promise<Output<typeof spec>> {
    return diffResult(await this.editor.patch(call, patch), true);
  }
}
