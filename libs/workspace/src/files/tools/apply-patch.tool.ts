import { MatchingMode } from '@farhand/protocol';
import { type Input, type Output, type ProjectCall, Tool, defineTool, rare } from '@farhand/tooling';
import { z } from 'zod';
import { PatchText } from '../arguments.js';
import { patchSubject } from '../diff-result.js';
import { EditResult, editResult } from '../edit-result.js';
import { EditTool } from '../edit-tool.js';

const spec = defineTool({
  name: 'apply_patch',
  description:
    'Apply a Codex patch (*** Begin Patch) or a unified diff, all or nothing. Each hunk must fit exactly one place.',
  category: 'files',
  listing: 'default',
  scopes: ['project:write'],
  effect: 'edit',
  target: 'project',
  input: z.strictObject({
    patch: PatchText,
    dry_run: rare(z.boolean().optional()),
    matching_mode: rare(MatchingMode.optional()),
  }),
  output: EditResult,
  subject: ({ patch }) => patchSubject(patch),
});

@Tool(spec)
export class ApplyPatch extends EditTool {
  async run(input: Input<typeof spec>, call: ProjectCall): Promise<Output<typeof spec>> {
    const { patch, dry_run: dryRun = false, matching_mode: matching } = input;
    return editResult(await this.editor.patch(call, patch, { dryRun, matching }), dryRun);
  }
}
