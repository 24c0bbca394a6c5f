import { type Input, type Output, type ProjectCall, Tool, defineTool } from '@farhand/tooling';
import { z } from 'zod';
import { DenySensitivePaths, PatchText } from '../arguments.js';
import { DiffResult, diffResult, patchSubject } from '../diff-result.js';
import { EditTool } from '../edit-tool.js';

const spec = defineTool({
  name: 'apply_unified_diff',
  description:
    'Apply a unified diff, all or nothing, with any new, deleted or renamed files and modes. Wrong line numbers and counts are accepted where the meaning is certain.',
  category: 'files',
  listing: 'extended',
  scopes: ['project:write'],
  effect: 'edit',
  target: 'project',
  input: z.strictObject({ diff: PatchText, deny_sensitive_paths: DenySensitivePaths }),
  output: DiffResult,
  subject: ({ diff }) => patchSubject(diff),
});

@Tool(spec)
export class ApplyUnifiedDiff extends EditTool {
  async run({ diff }: Input<typeof spec>, call: ProjectCall): Promise<Output<typeof spec>> {
    return diffResult(await this.editor.patch(call, diff), true);
  }
}
