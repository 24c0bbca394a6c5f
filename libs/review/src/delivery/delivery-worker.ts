import { ProjectDirectory } from '@farhand/projects';
import {
  DomainError,
  acceptRevision,
  clip,
  draftCommit,
  forPerson,
  makeCommit,
  publishCommit,
} from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import { Sessions } from '@farhand/sessions';
import { ActivityFeed, type Principal, callFrom } from '@farhand/tooling';
import { Injectable, Logger, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { setTimeout as sleep } from 'node:timers/promises';
import { Decision } from '../decisions/decision.entity.js';
import { Decisions } from '../decisions/decisions.js';
import { requireReviewer } from '../decisions/reviewers.js';
import type { ReviewCall } from '../review-call.js';
import { verdictOf } from '../revisions/evidence.js';
import { Revision } from '../revisions/revision.entity.js';
import { Revisions } from '../revisions/revisions.js';
import { SessionLeaks } from '../session-leaks.js';
import { claimsOf, pullRequestText } from './claims.js';
import { CommitEvidence, isAbsence } from './commit-evidence.js';
import { Deliveries } from './deliveries.js';
import { Delivery, type Order, type Progress } from './delivery.entity.js';
import { Signer } from './signer.js';

/** A request waits this long for its delivery, which then goes on without it. */
const WAIT_MS = 10_000;
/** A replica may stop in the middle of a delivery whose runner stays connected to another. */
const SWEEP_MS = 60_000;
const STRENGTH = { failed: 0, unproven: 1, proven: 2 };

/** One delivery under way. `note` records progress, and shows it to whoever watches. */
interface Errand {
  call: ReviewCall;
  decision: Decision;
  revision: Revision;
  order: Order;
  progress: Progress;
  note: (changes: Partial<Progress>) => Promise<void>;
}

/** Has the runner carry out deliveries: now, or when it next connects. Every step is safe to repeat. */
@Injectable()
export class DeliveryWorker implements OnModuleInit, OnModuleDestroy {
  private readonly logger = new Logger(DeliveryWorker.name);
  private readonly underWay = new Map<string, Promise<void>>();
  private readonly closing = new AbortController();
  private sweeps?: NodeJS.Timeout;

  constructor(
    private readonly deliveries: Deliveries,
    private readonly decisions: Decisions,
    private readonly revisions: Revisions,
    private readonly evidence: CommitEvidence,
    private readonly signer: Signer,
    private readonly leaks: SessionLeaks,
    private readonly sessions: Sessions,
    private readonly projects: ProjectDirectory,
    private readonly activity: ActivityFeed,
    private readonly hub: RunnerHub,
  ) {}

  onModuleInit(): void {
    this.hub.onConnect(async (runnerKey) => {
      for (const { id } of await this.deliveries.due(runnerKey)) void this.carry(id);
    });
    this.sweeps = setInterval(
      () => void this.sweep().catch((error: unknown) => this.logger.error(error)),
      SWEEP_MS,
    ).unref();
  }

  onModuleDestroy(): void {
    clearInterval(this.sweeps);
    this.closing.abort();
  }

  /** It never rejects: what goes wrong becomes part of the delivery's progress. */
  async carry(id: string): Promise<void> {
    const attempt = (this.underWay.get(id) ?? Promise.resolve())
      .then(() => this.attempt(id))
      .catch((error: unknown) => {
        if (!this.closing.signal.aborted) this.logger.error(error);
      })
      .finally(() => this.underWay.get(id) === attempt && this.underWay.delete(id));
    this.underWay.set(id, attempt);
    await Promise.race([attempt, sleep(WAIT_MS, undefined, { ref: false })]);
  }

  private async sweep(): Promise<void> {
    for (const { id, dueOn } of await this.deliveries.due())
      if (this.hub.linkOf(dueOn ?? '')?.isRemote === false && !this.underWay.has(id)) void this.carry(id);
  }

  private async attempt(id: string): Promise<void> {
    const delivery = await this.deliveries.find(id);
    if (!delivery?.dueOn || !delivery.principal) return;
    const { dueOn, principal, sessionId, order, progress } = delivery;
    const note: Errand['note'] = async (changes) => {
      if (progress) await this.deliveries.update(id, { progress: Object.assign(progress, changes) });
      this.activity.touch(dueOn);
    };
    try {
      const call = await this.callOf(principal, sessionId);
      const [decision] = await this.decisions.of(sessionId, 1);
      if (decision?.id !== id)
        throw new DomainError(
          'not_found',
          'A later decision has taken the place of this acceptance.',
          'Reload the page.',
        );
      const revision = await this.revisions.numbered(sessionId, decision.revision ?? 0);
      if (!delivery.isKnown) await this.tell(call, delivery, decision);
      if (order && progress) await this.deliver({ call, decision, revision, order, progress, note });
    } catch (error) {
      if (this.closing.signal.aborted) return;
      if (error instanceof DomainError && isAbsence(error)) {
        await note({ state: 'waiting' });
        return;
      }
      if (!(error instanceof DomainError)) this.logger.error(error);
      const problem =
        error instanceof DomainError
          ? forPerson(error).explanation
          : "It failed. Try again, or ask an admin to look in the server's log.";
      await (progress ? note({ state: 'stopped', problem }) : this.deliveries.update(id, { problem }));
    }
    await this.deliveries.settle(id);
    this.activity.touch(dueOn);
  }

  /** The person must still be a developer of the project. */
  private async callOf(principal: Principal, sessionId: string): Promise<ReviewCall> {
    const session = await this.sessions.resolve(principal, sessionId);
    const project = await this.projects.byKey(principal, session.projectKey ?? '');
    requireReviewer(principal, project);
    const call = callFrom(
      { principal, profile: 'direct', budgetSecs: 30, publicUrl: '' },
      AbortSignal.any([this.closing.signal]),
    );
    return { ...call, project, session };
  }

  private async tell(
    call: ReviewCall,
    { id, notSecret }: Delivery,
    { sessionId, fingerprint, leftOut }: Decision,
  ): Promise<void> {
    const kept = await this.hub.call(call.project, acceptRevision, { sessionId, fingerprint, leftOut }, call.signal);
    await this.decisions.keepPatch(id, kept);
    if (notSecret !== null) await this.leaks.allow(call, notSecret);
    await this.deliveries.update(id, { isKnown: true, problem: null });
  }

  private async deliver(errand: Errand): Promise<void> {
    const { call, decision, revision, order, progress, note } = errand;
    const others = (await this.deliveries.of(revision.sessionId)).filter(({ id }) => id !== decision.id);
    const onBranch = others.flatMap((one) => (one.progress?.branch === order.branch ? one.progress : []));
    const earlier = onBranch.flatMap(({ commit }) => commit ?? []);
    // A commit that was never pushed may hold what its reviewer has since had removed, so it is replaced.
    if (!progress.statement)
      await this.commit(errand, { earlier, previous: onBranch.find(({ is_pushed }) => is_pushed)?.commit });
    const { commit, statement } = progress;
    if (commit === undefined || !statement) return;
    if (order.pushTo === undefined) return note({ state: 'done' });

    const { sessionId, fingerprint, summary } = revision;
    const { for_reviewer = [] } = progress.evidence ?? revision.evidence;
    const proposal = {
      title: clip(order.message.split('\n')[0] ?? '', 200),
      body: pullRequestText(statement.claims, summary, for_reviewer, commit),
    };
    const input = {
      ...order,
      ...proposal,
      sessionId,
      fingerprint,
      url: order.pushTo,
      commit,
      earlier,
      note: statement.note,
    };
    const { url, isPullRequest, caveat } = await this.hub.call(call.project, publishCommit, input, call.signal);
    await note({ state: 'done', is_pushed: true, url, is_pull_request: isPullRequest, caveat });
  }

  /** Makes the commit, or else notes what the person must first decide. */
  private async commit(
    { call, decision, revision, order, progress, note }: Errand,
    history: { earlier: string[]; previous?: string },
  ): Promise<void> {
    const { sessionId, fingerprint } = revision;
    const leftOut = [...decision.leftOut, ...(progress.left_out ?? [])];
    const drafted = await this.hub.call(call.project, draftCommit, { sessionId, fingerprint, leftOut }, call.signal);
    if ('obstacles' in drafted) return note({ state: 'stopped', obstacles: drafted.obstacles });

    const { tree, parent } = drafted;
    const own = await this.evidence.of(call, revision, drafted, {
      earlierJobId: progress.job_id,
      onStart: (job_id) => note({ state: 'checking', job_id }),
    });
    const strength = STRENGTH[verdictOf(own ?? revision.evidence)];
    const agreed = order.acceptsWeaker && progress.evidence ? progress.evidence : revision.evidence;
    if (strength < STRENGTH[verdictOf(agreed)]) return note({ state: 'stopped', is_weaker: true, evidence: own });
    // The checks may have taken long enough for someone to change their mind.
    if ((await this.decisions.inForce(revision)).id !== decision.id)
      return note({ state: 'stopped', problem: 'It was accepted again.' });

    const claims = claimsOf(revision, decision, own ?? revision.evidence, parent);
    const statement = { claims, note: await this.signer.sign(tree, claims) };
    const { commit } = await this.hub.call(
      call.project,
      makeCommit,
      { ...order, ...history, tree, parent, note: statement.note },
      call.signal,
    );
    await note({ state: 'waiting', commit, statement, evidence: own });
  }
}
