import { Batches } from '@farhand/database';
import { Authenticator, PublicAddress } from '@farhand/identity';
import { ProjectDirectory } from '@farhand/projects';
import { DomainError, clip } from '@farhand/protocol';
import { Reviewers, requireReviewer } from '@farhand/review';
import { RunnerHub } from '@farhand/runners';
import { Messages } from '@farhand/sessions';
import { type Principal, ToolInvoker, type ToolResult, failure } from '@farhand/tooling';
import { Injectable, Logger, type OnModuleInit } from '@nestjs/common';
import type { Approval } from './approval.entity.js';
import { Approvals } from './approvals.js';

const BUDGET_SECS = 30;

/** A person's answer to a parked call, and the call's one run. */
@Injectable()
export class ApprovedCalls implements OnModuleInit {
  private readonly logger = new Logger(ApprovedCalls.name);
  /** One pass serves all the runners that connected during the last. */
  private readonly resuming = new Batches<string>(() => this.resumeDeferred(), Infinity);

  constructor(
    private readonly approvals: Approvals,
    private readonly reviewers: Reviewers,
    private readonly projects: ProjectDirectory,
    private readonly authenticator: Authenticator,
    private readonly invoker: ToolInvoker,
    private readonly address: PublicAddress,
    private readonly hub: RunnerHub,
    private readonly messages: Messages,
  ) {}

  onModuleInit(): void {
    this.hub.onConnect((runnerKey) => {
      // The runner is not kept waiting for calls that may take a while.
      this.resuming.add(runnerKey).catch((error: unknown) => this.logger.error(error));
      return Promise.resolve();
    });
  }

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
    if (approves) this.carryOut(approval).catch((error: unknown) => this.logger.error(error));
    else await this.tellOfRefusal(person, approval, note);
  }

  /** The agent may not be waiting for the answer. */
  private async tellOfRefusal(
    principal: Principal,
    { sessionId, tool, summary }: Approval,
    note?: string,
  ): Promise<void> {
    if (sessionId === null) return;
    const text = `I refused your call of ${[tool, clip(summary, 80)].filter(Boolean).join(': ')}. ${note ?? ''}`.trim();
    await this.messages.post(sessionId, { principal }, { kind: 'note', text, requiresAck: true });
  }

  /** An approval is not used up on a runner that is away. */
  private async carryOut(approval: Approval): Promise<void> {
    const result = (await this.hasRunner(approval)) ? await this.run(approval) : undefined;
    const wasAway =
      !result ||
      (!result.success && result.output.error_kind === 'agent_offline' && result.output.state_changed === false);
    if (result && !wasAway) return this.approvals.conclude(approval, result);
    await this.approvals.defer(approval);
    // It may have come back just now. After a call that was tried, the next connection is awaited instead.
    if (!result && (await this.hasRunner(approval)) && (await this.approvals.takeUp(approval)))
      await this.carryOut(approval);
  }

  /** One at a time, since an edit may build on an earlier one. */
  private async resumeDeferred(): Promise<void> {
    for (const approval of await this.approvals.deferred())
      if ((await this.hasRunner(approval)) && (await this.approvals.takeUp(approval))) await this.carryOut(approval);
  }

  /** Also true for a project that its caller can no longer use, so that the call fails and says why. */
  private async hasRunner({ principal, projectKeys }: Approval): Promise<boolean> {
    const projects = await Promise.allSettled(projectKeys.map((key) => this.projects.byKey(principal, key)));
    return projects.every((found) => found.status === 'rejected' || this.hub.isOnline(found.value.runnerKey));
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
