import { Bus, defineTopic } from '@farhand/cluster';
import { Database, Lookups } from '@farhand/database';
import {
  ACTIVE_JOB_STATUSES,
  DomainError,
  type JobState,
  errorMessage,
  inspectJobs,
  jobChanged,
  jobPrinted,
} from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import { ActivityFeed } from '@farhand/tooling';
import { Injectable, Logger, type OnModuleInit } from '@nestjs/common';
import { Subject } from 'rxjs';
import { FORGOTTEN, Job } from './job.entity.js';

type Changes = Partial<Omit<Job, 'isFinished' | 'isForgotten' | 'failureKind' | 'canBecome'>>;

const NEVER_ARRIVED = { status: 'cancelled', problem: 'It never reached the runner.' } as const;

/** For every replica: a job that changed or printed, or a runner whose words while it was away were not heard. */
export const JOB_NEWS = defineTopic<{ jobId?: string; printed?: true; runnerKey?: string }>('jobs.news');

/** Longer than another replica's dispatch can take to arrive, or to give up. */
const DISPATCH_ELSEWHERE_MS = 15_000;
const RETRY_MS = 2000;
/** As many as one runner can have had under way. */
const MAX_GIVEN_UP = 1000;

/**
 * Keeps the jobs table in step with the runners, which alone know how a job stands.
 *
 * A row is written before its job is sent, and becomes `accepted` when the runner first speaks of it. Events then move
 * it forward only, so a late or repeated one does no harm. A runner sends each event once, so whenever one connects,
 * or a write fails, `catchUp` asks it about every job that is not known to have ended.
 *
 * If the runner does not know such a job, an accepted one is `lost`, since it may have run, and any other is
 * `cancelled`, since it never arrived. The exception is a job that may still be on its way: one that this replica is
 * sending is left alone, and in a cluster an unaccepted one is asked about once more before it is given up.
 */
@Injectable()
export class JobTracker implements OnModuleInit {
  /** Each job whose row this replica has just changed. */
  readonly changed = new Subject<Job>();
  private readonly logger = new Logger(JobTracker.name);
  private readonly dispatching = new Set<string>();
  private readonly behind = new Set<string>();

  constructor(
    private readonly lookups: Lookups,
    private readonly database: Database,
    private readonly hub: RunnerHub,
    private readonly activity: ActivityFeed,
    private readonly bus: Bus,
  ) {}

  onModuleInit(): void {
    this.hub.onConnect((runnerKey) => this.catchUp(runnerKey));
    this.hub
      .events(jobPrinted)
      .subscribe(({ payload: { jobId } }) => this.bus.publish(JOB_NEWS, { jobId, printed: true }));
    this.hub.events(jobChanged).subscribe(({ runnerKey, payload }) => {
      this.apply(runnerKey, payload).catch((error: unknown) => this.tryLater(runnerKey, error));
    });
  }

  /** While the work runs, the runner's not knowing this job means nothing. */
  async whileDispatching<Result>(jobId: string, work: () => Promise<Result>): Promise<Result> {
    this.dispatching.add(jobId);
    try {
      return await work();
    } finally {
      this.dispatching.delete(jobId);
    }
  }

  /** Records what a runner says of a job of its own, and returns the job as it then stands. */
  apply(runnerKey: string, { jobId, leftRunning, ...state }: JobState): Promise<Job | null> {
    return this.update(jobId, (job) =>
      job.runnerKey === runnerKey && job.canBecome(state.status)
        ? { problem: null, endedAt: null, ...state, accepted: true }
        : undefined,
    );
  }

  /** Never rejects. `missedBefore` are jobs that the runner did not know some time ago either. */
  async catchUp(runnerKey: string, missedBefore: string[] = []): Promise<void> {
    try {
      const [active, forgotten] = await Promise.all([
        this.lookups.all(Job, { runnerKey, status: ACTIVE_JOB_STATUSES }),
        this.lookups.all(Job, { runnerKey, ...FORGOTTEN }),
      ]);
      const asked = active.filter(({ id }) => !this.dispatching.has(id));
      const givenUp = forgotten.sort((a, b) => (b.endedAt ?? 0) - (a.endedAt ?? 0)).slice(0, MAX_GIVEN_UP);
      const jobIds = [...active, ...givenUp].map(({ id }) => id);
      if (jobIds.length === 0) return;
      const states = await this.hub.callRunner(runnerKey, inspectJobs, { jobIds });
      for (const state of states) await this.apply(runnerKey, state);
      const known = new Set(states.map(({ jobId }) => jobId));
      const missed = asked.filter((job) => !known.has(job.id));
      const inDoubt = missed.filter(({ id, accepted }) => this.bus.isShared && !accepted && !missedBefore.includes(id));
      if (inDoubt.length > 0)
        setTimeout(
          () =>
            void this.catchUp(
              runnerKey,
              inDoubt.map(({ id }) => id),
            ),
          DISPATCH_ELSEWHERE_MS,
        ).unref();
      for (const { id, accepted } of missed.filter((job) => !inDoubt.includes(job))) {
        await this.update(id, (job) =>
          job.isFinished || job.accepted !== accepted || this.dispatching.has(id)
            ? undefined
            : { ...(accepted ? FORGOTTEN : NEVER_ARRIVED), endedAt: Date.now() },
        );
      }
      this.bus.publish(JOB_NEWS, { runnerKey });
    } catch (error) {
      this.tryLater(runnerKey, error);
    }
  }

  /** A runner says each thing once, so what the database could not take is asked for again. If it is away, its next connection does that. */
  private tryLater(runnerKey: string, error: unknown): void {
    this.logger.warn(`Could not record a runner's jobs: ${errorMessage(error)}`);
    if (error instanceof DomainError || this.behind.has(runnerKey)) return;
    this.behind.add(runnerKey);
    setTimeout(() => {
      this.behind.delete(runnerKey);
      void this.catchUp(runnerKey);
    }, RETRY_MS).unref();
  }

  private async update(id: string, changesTo: (job: Job) => Changes | undefined): Promise<Job | null> {
    const { job, changes } = await this.database.inTurn([`job ${id}`], async (manager) => {
      const job = await manager.findOneBy(Job, { id });
      const changes = job ? changesTo(job) : undefined;
      if (changes) await manager.update(Job, { id }, changes);
      return { job, changes };
    });
    if (job && changes) {
      this.changed.next(Object.assign(job, changes));
      this.bus.publish(JOB_NEWS, { jobId: id });
      this.activity.touch(job.projectKey);
    }
    return job;
  }
}
