import { Authority, Policies } from '@farhand/policies';
import { DomainError, continuation } from '@farhand/protocol';
import type { CallGate, GuardedCall, ProjectHandle } from '@farhand/tooling';
import { Injectable } from '@nestjs/common';
import type { Approval } from './approval.entity.js';
import { Approvals, approvalRoute } from './approvals.js';

/** Applies each project's policy to an agent's call, by the call's effect. A person in the console needs no approval. */
@Injectable()
export class PolicyGate implements CallGate {
  constructor(
    private readonly policies: Policies,
    private readonly approvals: Approvals,
    private readonly authority: Authority,
  ) {}

  async admit(guarded: GuardedCall): Promise<void> {
    const { spec, call, projects, command = { argv: [spec.name] } } = guarded;
    if (call.principal.isPerson) return;
    // Some calls reach no project, and so meet no policy.
    this.authority.requireUnrestricted();
    const act = spec.effect === 'command' ? command : 'edits';
    const asking: ProjectHandle[] = [];
    for (const project of projects) {
      const rule = await this.policies.requireAllowed(project, act);
      if (rule === 'ask' && !call.approvedFor?.includes(project.key)) asking.push(project);
    }
    const [first, ...others] = asking;
    if (first) throw stillWaiting(await this.approvals.park(guarded, [first, ...others]), call.publicUrl);
  }
}

export function stillWaiting({ id, asksForAccess, state }: Approval, publicUrl: string): DomainError {
  const link = publicUrl + approvalRoute(id);
  const details = { approval_id: id, suggested_call: continuation('wait_for_approval', { approval_id: id }) };
  if (state === 'deferred')
    return new DomainError(
      'approval_pending',
      'It is approved, and runs when its runner is back.',
      'Ask the user to start the runner, and wait.',
      { details },
    );
  return new DomainError(
    'approval_pending',
    asksForAccess
      ? `This waits for the runner's owner, at ${link}, to grant it.`
      : `This call waits for a person at ${link}, and runs once approved.`,
    'Give the user that link, and wait for the result. Do not send the call again.',
    { details },
  );
}
