import { DomainError } from '@farhand/protocol';
import { type Input, type Output, type ProjectCall, Tool, defineTool } from '@farhand/tooling';
import { z } from 'zod';
import { DenySensitivePaths, PatchText } from '../arguments.js';
import { DiffResult, diffResult, patchSubject } from '../diff-result.js';
import { ProjectEditor } from '../project-editor.js';

const spec = defineTool({
  name: 'validate_patch',
  description: 'Say whether a patch would apply, and write nothing. The older form of apply_patch with dry_run.',
  category: 'files',
  listing: 'hidden',
  scopes: ['project:read'],
  effect: 'read',
  target: 'project',
  input: z.strictObject({ patch: PatchText, deny_sensitive_paths: DenySensitivePaths }),
  output: z.object({
    ...DiffResult.omit({ applied: true }).partial({ stat: true }).shape,
    policy_blocked: z.literal(true).optional(),
    reason_code: z.string().optional(),
    reason: z.string().optional(),
  }),
  subject: ({ patch }) => patchSubject(patch),
});

/** These say nothing about the patch, so they stay failures of the call. */
const NO_VERDICT = /^(agent_|unknown_project|project_unavailable|timeout|internal_error|io_error)/;

@Tool(spec)
export class ValidatePatch {
  constructor(private readonly editor: ProjectEditor) {}

  async run({ patch }: Input<typeof spec>, call: ProjectCall): Promise<Output<typeof spec>> {
    try {
      return diffResult(await this.editor.patch(call, patch, { dryRun: true }), false);
    } catch (error) {
      if (!(error instanceof DomainError) || NO_VERDICT.test(error.kind)) throw error;
      const verdict = { can_apply: false, affected_files: [], reason_code: error.kind, reason: error.explanation };
      return { ...verdict, ...(error.kind === 'sensitive_path' && { policy_blocked: true }) };
    }
  }
}
