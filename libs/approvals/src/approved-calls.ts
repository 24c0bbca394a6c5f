import { Authenticator, PublicAddress } from '@farhand/identity';
import { ProjectDirectory } from '@farhand/projects';
import { DomainError } from '@farhand/protocol';
import { Reviewers, requireReviewer } from '@farhand/review';
import { type Principal, ToolInvoker, type ToolResult, failure } from '@farhand/tooling';
import { Injectable, Logger } from '@nestjs/common';
import type { Approval } from './approval.entity.js';
import { Approvals } from './approvals.js';

const BUDGET_SECS = 30;

/** A person's answer to a parked call, and the call's one run. */
@Injectable()
export class ApprovedCalls {
  private readonly logger = new Logger(ApprovedCalls.name);

  constructor(
    private readonly approvals: Approvals,
    private readonly reviewers: Reviewers,
    private readonly projects: ProjectDirectory,
    private readonly authenticator: Authenticator,
    private readonly invoker: ToolInvoker,
    private readonly address: PublicAddress,
  ) {}

  /** Rejects with the reason why this person may not give that answer. Anyone may refuse their own agent's call. */
  async requireSay(person: Principal, approval: Approval, approves: boolean): Promise<void> {
    if (approves && approval.asksForAccess)
      throw new DomainError(
        'permission_denied',
        'A request for access is granted, not run.',
        "The runner's owner does that on its page.",
      );
    for (const key of approval.projectKeys) {
      const project = await this.projects.byKey(person, key);
      if (approves) await this.reviewers.requireMayAccept(person, project, { authorIds: [approval.ownerId] });
      else requireReviewer(person, project);
    }
  }

  async answer(person: Principal, approval: Approval, approves: boolean, note?: string): Promise<void> {
    await this.requireSay(person, approval, approves);
    await this.approvals.answer(approval, person, approves ? 'approved' : 'denied', note);
    if (!approves) return;
    this.run(approval)
      .then((result) => this.approvals.conclude(approval, result))
      .catch((error: unknown) => this.logger.error(error));
  }

  /** Through the invoker, as the caller's credential stands now, so every check is made again. */
  private async run(approval: Approval): Promise<ToolResult> {
    const principal = await this.authenticator.renew(approval.principal);
    if (!principal)
      return failure(
        new DomainError('unauthorized', 'The token that made the call has ended, so it was not run.', 'Send it again.'),
      );
    const { tool, profile, projectKeys: approvedFor } = approval;
    const { args } = await this.approvals.contentOf(approval);
    const caller = { principal, profile, approvedFor, budgetSecs: BUDGET_SECS, publicUrl: this.address.public };
    return (await this.invoker.invoke(tool, args, caller)).result;
  }
}
