import { Database, type Reader, databaseFault } from '@farhand/database';
import {
  ACTIVE_JOB_STATUSES,
  DomainError,
  type JobOwner,
  type JobState,
  type JobStatus,
  recovery,
  redactedLine,
  sha256Url,
} from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import type { ProjectCall, ToolCall } from '@farhand/tooling';
import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { type Observable, filter } from 'rxjs';
import { In, Raw } from 'typeorm';
import { JobTracker } from './job-tracker.js';
import { JobWatch } from './job-watch.js';
import { Job, type Purpose } from './job.entity.js';

const SUMMARY_LENGTH = 120;

interface JobDescription {
  tool: string;
  summary: string;
  /** Any JSON that says what is run. Its digest tells a rerun from another command. Default: the summary. */
  command?: unknown;
  purpose?: Purpose;
  isBackground?: boolean;
}

/** A call that is repeated under one idempotency key names the same job, which the runner starts only once. */
export function jobIdOf({ effectId }: Pick<ToolCall, 'effectId'>): string {
  return `wc_job_${effectId}`;
}

@Injectable()
export class Jobs {
  /** Each job that this replica has just recorded as ended, watched or not. */
  readonly finished: Observable<Job>;

  constructor(
    @InjectRepository(Job) private readonly jobs: Reader<Job>,
    private readonly database: Database,
    private readonly tracker: JobTracker,
    private readonly watch: JobWatch,
    private readonly hub: RunnerHub,
  ) {
    this.finished = tracker.changed.pipe(filter((job) => job.isFinished));
  }

  /** Records the job, then has `dispatch` hand it to the runner, unless the runner already has it. */
  start(
    call: ProjectCall,
    description: JobDescription,
    dispatch: (jobId: string, owner: JobOwner) => Promise<JobState>,
  ): Promise<Job> {
    const id = jobIdOf(call);
    call.report({ jobId: id });
    const { runnerKey } = call.project;
    const owner = {
      sessionId: call.evidenceSession?.id,
      graceMs: call.graceMs,
      person: call.principal.ownerId,
      isBackground: description.isBackground,
    };
    const started = this.tracker.whileDispatching(id, async () => {
      const earlier = await this.record(id, call, description);
      if (earlier?.accepted) return earlier;
      const state = await dispatch(id, owner).catch(async (error: unknown) => {
        throw await this.explainFailedDispatch(id, error, earlier?.isFinished === false);
      });
      const job = await this.tracker.apply(runnerKey, { ...state, jobId: id });
      if (!job) throw new Error(`The row of ${id} vanished.`);
      return job;
    });
    return started.catch((error: unknown) => {
      const refused = error instanceof DomainError && error.stateChanged === false;
      if (!refused && this.hub.isOnline(runnerKey)) void this.tracker.catchUp(runnerKey);
      throw error;
    });
  }

  /** The job when it has ended or the call's grace period has. */
  settle(job: Job, call: ToolCall): Promise<Job> {
    return this.watch.end(job, call, call.graceMs);
  }

  /** Checks no access: for a job that a caller names, use `JobAccess`. */
  find(id: string): Promise<Job | null> {
    return this.jobs.findOneBy({ id });
  }

  countIn(sessionId: string): Promise<number> {
    return this.jobs.countBy({ sessionId });
  }

  /** Oldest first, as are the next three. */
  async latestIn(sessionId: string, take: number): Promise<Job[]> {
    return (await this.jobs.find({ where: { sessionId }, order: { createdAt: 'DESC' }, take })).reverse();
  }

  activeIn(sessionId: string): Promise<Job[]> {
    return this.jobs.find({ where: { sessionId, status: In(ACTIVE_JOB_STATUSES) }, order: { createdAt: 'ASC' } });
  }

  checksIn(sessionId: string): Promise<Job[]> {
    return this.jobs.find({ where: { sessionId, purpose: 'validation' }, order: { createdAt: 'ASC' } });
  }

  /**
   * Those that a verdict rests on: the active ones, those that made a claim, and the last finished run of each command
   * that was expected to fail. It is one statement, so a job that ends meanwhile is not missed.
   */
  decisiveIn(sessionId: string): Promise<Job[]> {
    const lastRuns = `SELECT MAX("createdAt") FROM jobs
      WHERE "sessionId" = :sessionId AND status NOT IN (:...active) AND "commandDigest" IN (
        SELECT "commandDigest" FROM jobs WHERE "sessionId" = :sessionId AND expectation LIKE '%"expectedFailure%'
      ) GROUP BY "commandDigest"`;
    const parameters = { sessionId, active: ACTIVE_JOB_STATUSES };
    return this.jobs.find({
      where: [
        { sessionId, status: In(ACTIVE_JOB_STATUSES) },
        { sessionId, expectation: Raw((column) => `${column} <> '{}'`) },
        { sessionId, createdAt: Raw((column) => `${column} IN (${lastRuns})`, parameters) },
      ],
      order: { createdAt: 'ASC' },
    });
  }

  /** Newest first. */
  inProjects(projects: { key: string }[], take: number, { onlyActive = false } = {}): Promise<Job[]> {
    const where = {
      projectKey: In(projects.map(({ key }) => key)),
      ...(onlyActive && { status: In(ACTIVE_JOB_STATUSES) }),
    };
    return this.jobs.find({ where, order: { createdAt: 'DESC' }, take });
  }

  statusOf(job: Job): JobStatus | 'recovering' {
    return job.isFinished || this.hub.isOnline(job.runnerKey) ? job.status : 'recovering';
  }

  /** Returns the row as an earlier attempt left it. */
  private record(id: string, call: ProjectCall, description: JobDescription): Promise<Job | null> {
    const { tool, summary, command = summary, purpose = null } = description;
    return this.database.inTurn([`job ${id}`], async (manager) => {
      const earlier = await manager.findOneBy(Job, { id });
      if (!earlier) {
        await manager
          .insert(Job, {
            id,
            ownerId: call.principal.ownerId,
            projectKey: call.project.key,
            runnerKey: call.project.runnerKey,
            sessionId: call.evidenceSession?.id ?? null,
            tool,
            summary: redactedLine(summary, SUMMARY_LENGTH),
            commandDigest: sha256Url(JSON.stringify(command), 22),
            purpose,
            expectation: call.expectation,
            accepted: false,
            status: 'queued',
            createdAt: Date.now(),
          })
          .catch((error: unknown) => {
            // No runner has heard of it yet.
            throw databaseFault(error, false) ?? error;
          });
      } else if (!earlier.accepted) {
        await manager.update(Job, { id }, { status: 'queued', problem: null, endedAt: null });
      }
      return earlier;
    });
  }

  private async explainFailedDispatch(id: string, error: unknown, mayHaveArrivedBefore: boolean): Promise<unknown> {
    if (!(error instanceof DomainError)) return error;
    if (error.stateChanged === false && !(mayHaveArrivedBefore && error.kind === 'agent_offline')) {
      await this.database.inTurn([`job ${id}`], (manager) => manager.delete(Job, { id, accepted: false }));
      error.details.execution_state = 'not_started';
      return error;
    }
    if (error.kind !== 'outcome_unknown' && error.kind !== 'agent_offline') return error;
    return new DomainError(
      'outcome_unknown',
      'The runner has not said whether it started the command.',
      'Do not run it again: observe the job, which is cancelled if it never arrived.',
      {
        stateChanged: null,
        details: {
          execution_state: 'outcome_unknown',
          direct_retry_safe: false,
          job_id: id,
          suggested_call: recovery('observe_jobs', { items: [{ job_id: id }], wait_secs: 20, wake_on: 'terminal' }),
        },
      },
    );
  }
}
