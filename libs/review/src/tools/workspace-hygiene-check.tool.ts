import { DomainError, HygieneFinding, checkHygiene, firstThatFit } from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import { type Input, type Output, type ProjectCall, Tool, clamped, defineTool } from '@farhand/tooling';
import { z } from 'zod';

const spec = defineTool({
  name: 'workspace_hygiene_check',
  aliases: ['check_workspace_hygiene'],
  description:
    'Find what should not be committed among untracked and staged files: secret-like paths, large files, temporary files and caches. Reads no contents.',
  category: 'review',
  listing: 'extended',
  scopes: ['project:read'],
  effect: 'read',
  target: 'project',
  input: z.strictObject({ max_findings: clamped(1, 200).default(50), include_tracked: z.boolean().default(false) }),
  output: z.object({
    clean: z.boolean(),
    non_git_project: z.literal(true).optional(),
    findings: z.array(z.union([HygieneFinding, z.object({ kind: z.literal('dirty_worktree'), files: z.int() })])),
    findings_omitted: z.int().optional(),
  }),
});

const FRAME_BYTES = 500;

@Tool(spec)
export class WorkspaceHygieneCheck {
  constructor(private readonly hub: RunnerHub) {}

  async run(input: Input<typeof spec>, call: ProjectCall): Promise<Output<typeof spec>> {
    const request = { maxFindings: input.max_findings, includeTracked: input.include_tracked };
    const hygiene = await this.hub.call(call.project, checkHygiene, request, call.signal);
    if (!hygiene.isRepository) return { clean: true, non_git_project: true, findings: [] };
    if (hygiene.unavailable) throw new DomainError('git_unavailable', hygiene.unavailable, 'Tell the user.');
    const dirty = hygiene.dirtyPaths > 0 ? [{ kind: 'dirty_worktree', files: hygiene.dirtyPaths } as const] : [];
    const findings = firstThatFit(
      [...hygiene.findings, ...dirty].slice(0, input.max_findings),
      call.maxResultBytes - FRAME_BYTES,
    );
    const total = hygiene.total + dirty.length;
    return { clean: total === 0, findings, findings_omitted: total - findings.length || undefined };
  }
}
