import { Database, type Reader } from '@farhand/database';
import { ACTIVE_JOB_STATUSES, type JobState, errorMessage, inspectJobs, jobChanged } from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import { Activity } from '@farhand/tooling';
import { Injectable, Logger, type OnModuleInit } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { Subject } from 'rxjs';
import { In } from 'typeorm';
import { Job } from './job.entity.js';

type Changes = Partial<Omit<Job, 'isFinished' | 'failureKind' | 'canBecome'>>;

const NEVER_ARRIVED = { status: 'cancelled', problem: 'It never reached the runner.' } as const;
const FORGOTTEN = { status: 'lost', problem: 'The runner no longer has a record of it.' } as const;

/** Keeps the jobs table in step with the runners: by their events, and by asking whenever one connects. */
@Injectable()
export class JobTracker implements OnModuleInit {
  /** Each job whose row has just changed. */
  readonly changed = new Subject<Job>();
  /** The key of each runner that has just been caught up with. What it said while away was not heard. */
  readonly caughtUp = new Subject<string>();
  private readonly logger = new Logger(JobTracker.name);
  private readonly dispatching = new Set<string>();

  constructor(
    @InjectRepository(Job) private readonly jobs: Reader<Job>,
    private readonly database: Database,
    private readonly hub: RunnerHub,
    private readonly activity: Activity,
  ) {}

  onModuleInit(): void {
    this.hub.onConnect((runnerKey) => this.catchUp(runnerKey));
    this.hub.events(jobChanged).subscribe(({ runnerKey, payload }) => {
      this.apply(runnerKey, payload).catch((error: unknown) => this.logger.error(error));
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

  /** Never rejects: the next connection tries again. */
  async catchUp(runnerKey: string): Promise<void> {
    try {
      const active = await this.jobs.findBy({ runnerKey, status: In(ACTIVE_JOB_STATUSES) });
      const asked = active.filter(({ id }) => !this.dispatching.has(id));
      if (active.length === 0) return;
      const states = await this.hub.callRunner(runnerKey, inspectJobs, { jobIds: active.map(({ id }) => id) });
      for (const state of states) await this.apply(runnerKey, state);
      const known = new Set(states.map(({ jobId }) => jobId));
      for (const { id, accepted } of asked.filter((job) => !known.has(job.id))) {
        await this.update(id, (job) =>
          job.isFinished || job.accepted !== accepted || this.dispatching.has(id)
            ? undefined
            : { ...(accepted ? FORGOTTEN : NEVER_ARRIVED), endedAt: Date.now() },
        );
      }
      this.caughtUp.next(runnerKey);
    } catch (error) {
      this.logger.warn(`Could not catch up with a runner's jobs: ${errorMessage(error)}`);
    }
  }

  private async update(id: string, changesTo: (job: Job) => Changes | undefined): Promise<Job | null> {
    const { job, changes } = await this.database.write(async (manager) => {
      const job = await manager.findOneBy(Job, { id });
      const changes = job ? changesTo(job) : undefined;
      if (changes) await manager.update(Job, { id }, changes);
      return { job, changes };
    });
    if (job && changes) {
      this.changed.next(Object.assign(job, changes));
      this.activity.touch(job.projectKey);
    }
    return job;
  }
}
