import type { Reader } from '@farhand/database';
import { Expires, type ExpiryHook, type Sweep } from '@farhand/retention';
import { RunnerHub } from '@farhand/runners';
import { RefExpiry } from '@farhand/tooling';
import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { In, IsNull, LessThan } from 'typeorm';
import { JOB_REF } from './job-access.js';
import { Job } from './job.entity.js';
import { WakeUp } from './wake-up.entity.js';

/** A job goes with its session. One that has none has the same term from its end. */
@Injectable()
@Expires()
export class JobExpiry implements ExpiryHook {
  constructor(
    @InjectRepository(Job) private readonly jobs: Reader<Job>,
    private readonly hub: RunnerHub,
    private readonly refs: RefExpiry,
  ) {}

  async expire(sweep: Sweep): Promise<void> {
    const cutoff = sweep.cutoffs.sessions;
    if (cutoff === undefined) return;
    const dependants = { column: 'jobId' as const, tables: [WakeUp] };
    await sweep.deleteInBatches(Job, { sessionId: IsNull(), endedAt: LessThan(cutoff) }, { dependants });
    // Its runner never came back to say how it ended.
    await sweep.deleteInBatches(
      Job,
      { sessionId: IsNull(), endedAt: IsNull(), createdAt: LessThan(cutoff) },
      {
        dependants,
        spare: (jobs) =>
          Promise.resolve(jobs.filter(({ runnerKey }) => this.hub.isOnline(runnerKey)).map(({ id }) => id)),
      },
    );
  }

  afterExpiry(sweep: Sweep): Promise<void> {
    return this.refs.prune(sweep, JOB_REF, async (ids) =>
      (await this.jobs.find({ select: { id: true }, where: { id: In(ids) } })).map(({ id }) => id),
    );
  }

  async projectsInUse(projectKeys: string[]): Promise<string[]> {
    const where = { projectKey: In(projectKeys), sessionId: IsNull() };
    return (await this.jobs.find({ select: { id: true, projectKey: true }, where })).map(
      ({ projectKey }) => projectKey,
    );
  }

  forgetSessions(sessionIds: string[], sweep: Sweep): Promise<void> {
    return sweep.deleteBy('sessionId', sessionIds, [WakeUp, Job]);
  }
}
