import { Users } from '@farhand/identity';
import type { UsableProject } from '@farhand/projects';
import { DomainError, acceptChanges, commitAccepted } from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import { Messages, type UsableSession } from '@farhand/sessions';
import { Activity, type ToolCall } from '@farhand/tooling';
import { Injectable } from '@nestjs/common';
import { SessionLeaks } from '../session-leaks.js';
import type { Decision } from './decision.entity.js';
import { Decisions } from './decisions.js';
import { Reviewers, requireReviewer, workOf } from './reviewers.js';

export type ReviewCall = ToolCall & { readonly project: UsableProject; readonly session: UsableSession };

/** What a person can do with a session's changes. Each act is tied to the fingerprint of the source that they saw. */
@Injectable()
export class Acceptance {
  constructor(
    private readonly reviewers: Reviewers,
    private readonly decisions: Decisions,
    private readonly messages: Messages,
    private readonly users: Users,
    private readonly activity: Activity,
    private readonly hub: RunnerHub,
    private readonly leaks: SessionLeaks,
  ) {}

  async requireMayAccept({ principal, project, session }: ReviewCall): Promise<void> {
    requireReviewer(principal, project);
    if (session.closed)
      throw new DomainError('session_closed', 'That session is closed.', 'Review the work in a new one.');
    await this.reviewers.requireMayAccept(principal, project, workOf(session));
  }

  /** `notSecret` is the digest of the leaks that the person has seen, and says are not real. */
  async accept(call: ReviewCall, fingerprint: string, notSecret?: string): Promise<void> {
    const { project, session, signal } = call;
    await this.requireMayAccept(call);
    await this.leaks.settle(call, fingerprint, notSecret);
    const kept = await this.hub.call(project, acceptChanges, { sessionId: session.id, fingerprint }, signal);
    await this.decisions.record(call, { verdict: 'accepted', fingerprint, ...kept });
    this.activity.touch(project.key);
  }

  async requestChanges(call: ReviewCall, fingerprint: string, message: string): Promise<void> {
    const { principal, project, session } = call;
    requireReviewer(principal, project);
    if (session.closed)
      throw new DomainError(
        'session_closed',
        'That session is closed, so no agent would see this.',
        'Start a new one.',
      );
    const text = `Changes requested: ${message.trim()}`;
    await this.messages.post(session.id, call, { kind: 'guidance', text, priority: 'high', requiresAck: true });
    await this.decisions.record(call, { verdict: 'changes_requested', fingerprint });
    this.activity.touch(project.key);
  }

  async patch(call: ReviewCall, fingerprint: string): Promise<Buffer> {
    const decision = await this.inForce(call, fingerprint);
    if (!decision.hasPatch)
      throw new DomainError('too_large', 'The patch was over 8 MiB, so it was not kept.', 'Commit it instead.');
    return this.decisions.patchOf(decision);
  }

  /** Commits what was accepted to a new branch, and returns the commit's id. */
  async commit(call: ReviewCall, fingerprint: string, branch: string, message: string): Promise<string> {
    const { principal, project, session, signal } = call;
    requireReviewer(principal, project);
    const decision = await this.inForce(call, fingerprint);
    const { username: name, email } = await this.users.named(principal.name);
    const order = {
      sessionId: session.id,
      fingerprint,
      branch,
      message: message.replaceAll('\r\n', '\n').trim(),
      author: { name, email: email ?? `${name}@farhand.invalid` },
    };
    const { commit } = await this.hub.call(project, commitAccepted, order, signal);
    await this.decisions.noteCommit(decision, branch, commit);
    this.activity.touch(project.key);
    return commit;
  }

  /** A later request for changes withdraws an acceptance. */
  private async inForce({ session }: ReviewCall, fingerprint: string): Promise<Decision> {
    const [latest] = await this.decisions.of(session.id, 1);
    if (latest?.verdict === 'accepted' && latest.fingerprint === fingerprint) return latest;
    throw new DomainError('not_found', 'Those changes do not stand accepted.', 'Reload the page.');
  }
}
