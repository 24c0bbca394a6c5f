import { Database, type Reader } from '@farhand/database';
import { DomainError, newId } from '@farhand/protocol';
import type { ProjectHandle, SessionCall } from '@farhand/tooling';
import type { DecisionView } from '@farhand/view-models';
import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { Subject } from 'rxjs';
import { type EntityManager, In, LessThanOrEqual } from 'typeorm';
import type { RevisionHead } from '../revisions/revision.entity.js';
import { Decision } from './decision.entity.js';
import { ReviewRequest } from './review-request.entity.js';
import { requireReviewer } from './reviewers.js';

type Judgement = Pick<Decision, 'verdict' | 'leftOut'>;

/** What waits for a person's review, and what people have decided. */
@Injectable()
export class Decisions {
  /** Each finish that has put new work before a person. */
  readonly requested = new Subject<SessionCall>();

  constructor(
    @InjectRepository(Decision) private readonly decisions: Reader<Decision>,
    @InjectRepository(ReviewRequest) private readonly requests: Reader<ReviewRequest>,
    private readonly database: Database,
  ) {}

  /** Puts a session's latest revision into the inbox, unless it stands accepted. */
  async request(call: SessionCall, { sessionId, fingerprint, number, evidence }: RevisionHead): Promise<void> {
    const isNews = await this.database.transaction([`review ${sessionId}`], async (manager) => {
      // Only the latest decision stands, so work whose acceptance was withdrawn needs a review again.
      const latest = await manager.findOne(Decision, { where: { sessionId }, order: { decidedAt: 'DESC' } });
      if (latest?.verdict === 'accepted' && latest.revision === number) {
        await manager.delete(ReviewRequest, { sessionId });
        return false;
      }
      const known = await manager.findOneBy(ReviewRequest, { sessionId, fingerprint });
      if (known?.revision === number) return false;
      const isFailed = evidence.acceptance.state === 'failed';
      const request = {
        sessionId,
        fingerprint,
        revision: number,
        projectKey: call.project.key,
        requestedAt: Date.now(),
      };
      await manager.upsert(ReviewRequest, { ...request, isAnnounced: known?.isAnnounced === true || !isFailed }, [
        'sessionId',
      ]);
      return !isFailed && !known?.isAnnounced;
    });
    if (isNews) this.requested.next(call);
  }

  isWaiting(sessionId: string): Promise<boolean> {
    return this.requests.existsBy({ sessionId });
  }

  /** Takes the session out of the inbox until its next finish, unless that has already come. */
  async dismiss({ principal, project }: SessionCall, { sessionId, number }: RevisionHead): Promise<void> {
    requireReviewer(principal, project);
    await this.database.inTurn([`review ${sessionId}`], (manager) =>
      manager.delete(ReviewRequest, { sessionId, revision: LessThanOrEqual(number) }),
    );
  }

  /** Newest first. */
  waitingIn(projects: ProjectHandle[], take: number): Promise<ReviewRequest[]> {
    return this.requests.find({
      where: { projectKey: In(projects.map(({ key }) => key)) },
      order: { requestedAt: 'DESC' },
      take,
    });
  }

  /** Newest first. */
  of(sessionId: string, take = 20): Promise<Decision[]> {
    return this.decisions.find({ where: { sessionId }, order: { decidedAt: 'DESC' }, take });
  }

  /** `alongside` writes in the same transaction. */
  async record(
    { principal }: SessionCall,
    { sessionId, fingerprint, number: revision }: RevisionHead,
    judgement: Judgement,
    alongside?: (manager: EntityManager, id: string) => Promise<unknown>,
  ): Promise<string> {
    const made = {
      id: newId('wc_decision_'),
      sessionId,
      fingerprint,
      revision,
      reviewer: principal.name,
      decidedAt: Date.now(),
    };
    await this.database.transaction([`review ${sessionId}`], async (manager) => {
      await manager.insert(Decision, { ...made, ...judgement, omitted: [], hasPatch: false });
      await manager.delete(ReviewRequest, { sessionId, revision: LessThanOrEqual(revision) });
      await alongside?.(manager, made.id);
    });
    return made.id;
  }

  /** The acceptance of that revision, unless a later decision has withdrawn it. */
  async inForce({ sessionId, number }: RevisionHead): Promise<Decision> {
    const [latest] = await this.of(sessionId, 1);
    if (latest?.verdict === 'accepted' && latest.revision === number) return latest;
    throw new DomainError('not_found', 'That revision does not stand accepted.', 'Reload the page.');
  }

  async patchOf({ id }: Decision): Promise<Buffer> {
    return Buffer.from(
      (await this.decisions.findOne({ select: { id: true, patch: true }, where: { id } }))?.patch ?? '',
      'base64',
    );
  }

  async keepPatch(id: string, { patch, omitted }: Pick<Decision, 'patch' | 'omitted'>): Promise<void> {
    await this.database.write((manager) =>
      manager.update(Decision, { id }, { patch, omitted, hasPatch: typeof patch === 'string' }),
    );
  }
}

export function viewDecision({
  verdict,
  reviewer,
  fingerprint,
  decidedAt,
  hasPatch,
  leftOut,
  omitted,
}: Decision): DecisionView {
  return { verdict, reviewer, fingerprint, omitted, at: decidedAt, has_patch: hasPatch, left_out: leftOut };
}
