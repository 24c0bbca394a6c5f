import { DomainError, clip, isErrorKind } from '@farhand/protocol';
import {
  ActivityFeed,
  type Input,
  type Output,
  ProjectAccess,
  Tool,
  type ToolCall,
  ToolRegistry,
  type ToolResult,
  clamped,
  defineTool,
  requireScopes,
} from '@farhand/tooling';
import { z } from 'zod';
import type { Approval } from './approval.entity.js';
import { Approvals, refusalOf } from './approvals.js';
import { stillWaiting } from './policy-gate.js';

const spec = defineTool({
  name: 'wait_for_approval',
  description:
    "Wait for a person's answer to a parked call. Once it is approved and has run, this gives that call's result.",
  category: 'runtime',
  listing: 'extended',
  scopes: ['runtime:read'],
  effect: 'read',
  target: 'none',
  input: z.strictObject({ approval_id: z.string().max(40), wait_secs: clamped(0, 100).default(25) }),
  output: z.looseObject({}),
});

@Tool(spec)
export class WaitForApproval {
  constructor(
    private readonly approvals: Approvals,
    private readonly projects: ProjectAccess,
    private readonly registry: ToolRegistry,
    private readonly activity: ActivityFeed,
  ) {}

  async run({ approval_id: id, wait_secs }: Input<typeof spec>, call: ToolCall): Promise<Output<typeof spec>> {
    const deadline = Math.min(Date.now() + wait_secs * 1000, call.waitUntil);
    await this.activity.until(new Set([id]), deadline, call.signal, async () => {
      const { status } = await this.ownApproval(id, call);
      return !['waiting', 'deferred', 'approved'].includes(status);
    });
    return this.outcomeOf(await this.ownApproval(id, call), call);
  }

  private async ownApproval(id: string, { principal }: ToolCall): Promise<Approval> {
    const approval = await this.approvals.find(id);
    if (approval?.ownerId !== principal.ownerId)
      throw new DomainError('approval_not_found', `You have no approval ${clip(id, 40)}.`, 'They are kept for a week.');
    const { spec: parked } = this.registry.get(approval.tool);
    const args = parked.scopesOf && (await this.approvals.contentOf(approval)).args;
    requireScopes(principal, parked.scopesOf?.(args ?? {}) ?? parked.scopes);
    await this.projects.byKey(principal, approval.projectKey);
    return approval;
  }

  private async outcomeOf(approval: Approval, { publicUrl }: ToolCall): Promise<Output<typeof spec>> {
    const { status, answeredBy } = approval;
    switch (status) {
      case 'waiting':
      case 'deferred':
        throw stillWaiting(approval, publicUrl);
      case 'approved': {
        const { details } = stillWaiting(approval, publicUrl);
        throw new DomainError('approval_pending', 'It is approved, and running.', 'Wait again.', {
          details,
          stateChanged: null,
        });
      }
      case 'denied':
        throw refusalOf(approval);
      case 'expired':
        throw new DomainError(
          'approval_expired',
          `${answeredBy ? 'Its runner stayed away for a day' : 'Nobody answered within an hour'}, so the call was not run.`,
          'Ask the user.',
        );
      case 'interrupted':
        throw new DomainError(
          'outcome_unknown',
          'The server stopped while the approved call ran.',
          'Inspect the project first.',
          {
            stateChanged: null,
          },
        );
      case 'done':
        return unwrap((await this.approvals.contentOf(approval)).result);
    }
  }
}

function unwrap(result: ToolResult | undefined): Record<string, unknown> {
  if (!result) throw new Error('A concluded approval has no result.');
  if (result.success) return result.output;
  const { error_kind: kind, state_changed: stateChanged } = result.output;
  throw new DomainError(isErrorKind(kind) ? kind : 'internal_error', result.error, '', {
    stateChanged,
    details: result.output,
  });
}
