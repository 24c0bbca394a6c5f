import { Database, type Reader } from '@farhand/database';
import { newId } from '@farhand/protocol';
import type { ProjectHandle, SessionCall } from '@farhand/tooling';
import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { Subject } from 'rxjs';
import { In } from 'typeorm';
import { Decision } from './decision.entity.js';
import { ReviewRequest } from './review-request.entity.js';

type Judgement = Pick<Decision, 'fingerprint' | 'verdict'> & Partial<Pick<Decision, 'patch' | 'omitted'>>;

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

  async request(call: SessionCall, fingerprint: string): Promise<void> {
    const work = { sessionId: call.session.id, fingerprint };
    const isNew = await this.database.transaction(async (manager) => {
      // Only the latest decision stands, so work whose acceptance was withdrawn needs a review again.
      const latest = await manager.findOne(Decision, {
        where: { sessionId: work.sessionId },
        order: { decidedAt: 'DESC' },
      });
      if (latest?.verdict === 'accepted' && latest.fingerprint === fingerprint) {
        await manager.delete(ReviewRequest, { sessionId: work.sessionId });
        return false;
      }
      const isKnown = await manager.existsBy(ReviewRequest, work);
      if (!isKnown)
        await manager.upsert(ReviewRequest, { ...work, projectKey: call.project.key, requestedAt: Date.now() }, [
          'sessionId',
        ]);
      return !isKnown;
    });
    if (isNew) this.requested.next(call);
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

  async record(
    { session: { id: sessionId }, principal }: SessionCall,
    { patch, omitted = [], ...judgement }: Judgement,
  ): Promise<void> {
    const made = { id: newId('wc_decision_'), sessionId, reviewer: principal.name, decidedAt: Date.now() };
    await this.database.transaction(async (manager) => {
      await manager.insert(Decision, { ...made, ...judgement, patch, omitted, hasPatch: typeof patch === 'string' });
      await manager.delete(ReviewRequest, { sessionId });
    });
  }

  async patchOf({ id }: Decision): Promise<Buffer> {
    return Buffer.from(
      (await this.decisions.findOne({ select: { id: true, patch: true }, where: { id } }))?.patch ?? '',
      'base64',
    );
  }

  async noteCommit({ id }: Decision, branch: string, commit: string): Promise<void> {
    await this.database.write((manager) => manager.update(Decision, { id }, { branch, commit }));
  }
}
