import { Database, type Reader } from '@farhand/database';
import { type Job, Jobs } from '@farhand/jobs';
import { type CheckReport, DomainError, type PlannedCheck, errorMessage, readCheckReport } from '@farhand/protocol';
import { Expires, type ExpiryHook, type Sweep } from '@farhand/retention';
import { RunnerHub } from '@farhand/runners';
import { Injectable, Logger, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import type { Subscription } from 'rxjs';
import { IsNull } from 'typeorm';
import { CheckRun } from './check-run.entity.js';
import { type ValidationRun, checkEvidence, commandEvidence } from './evidence.js';

/** The `tool` of every check's job, whichever front started it. */
export const CHECK_TOOL = 'project_validate';

const REPORT_PATIENCE_MS = 10_000;

/** Records each check of a session when it ends, whether or not anyone is waiting for it. */
@Injectable()
@Expires()
export class CheckLedger implements ExpiryHook, OnModuleInit, OnModuleDestroy {
  private readonly log = new Logger(CheckLedger.name);
  private ends?: Subscription;

  constructor(
    @InjectRepository(CheckRun) private readonly runs: Reader<CheckRun>,
    private readonly database: Database,
    private readonly jobs: Jobs,
    private readonly hub: RunnerHub,
  ) {}

  onModuleInit(): void {
    this.ends = this.jobs.finished.subscribe((job) => {
      if (!isSessionCheck(job)) return;
      this.catchUp(job).catch((error: unknown) => this.log.error(`Cannot record ${job.id}: ${errorMessage(error)}`));
    });
  }

  onModuleDestroy(): void {
    this.ends?.unsubscribe();
  }

  async begin(jobId: string, sessionId: string, planned: PlannedCheck[]): Promise<void> {
    // The job may have ended, and been recorded, before the runner's answer to its start was handled.
    await this.database.inTurn([`check ${jobId}`], (manager) =>
      manager.upsert(CheckRun, { jobId, sessionId, planned }, ['jobId']),
    );
  }

  /** Fetches a finished check's report, and records it for the job's session. */
  async conclude(job: Job, signal: AbortSignal): Promise<CheckReport | null> {
    const report = await this.hub.callRunner(job.runnerKey, readCheckReport, { jobId: job.id }, signal);
    const { id: jobId, sessionId } = job;
    if (sessionId === null || !isSessionCheck(job) || job.isForgotten) return report;
    const results = report?.steps.map(({ problem, ...kept }) => kept) ?? [];
    const failedTests = report?.failedTests.map(({ name }) => name) ?? [];
    await this.database.inTurn([`check ${jobId}`], async (manager) => {
      if (await manager.existsBy(CheckRun, { jobId })) {
        await manager.update(CheckRun, { jobId, results: IsNull() }, { results, failedTests });
      } else {
        const planned = results.map(({ check, command, selection }) => ({ check, command, selection }));
        await manager.insert(CheckRun, { jobId, sessionId, planned, results, failedTests });
      }
    });
    return report;
  }

  /** Oldest first. */
  async evidenceOf(sessionId: string): Promise<ValidationRun[]> {
    const jobs = await this.jobs.checksIn(sessionId);
    const read = async (): Promise<Map<string, CheckRun>> =>
      new Map((await this.runs.findBy({ sessionId })).map((run) => [run.jobId, run]));
    let runs = await read();
    // A check that ended a moment ago, or just as the server stopped, is not recorded yet.
    const unrecorded = jobs.filter((job) => isSessionCheck(job) && job.isFinished && !runs.get(job.id)?.results);
    if (unrecorded.length > 0) {
      await Promise.all(unrecorded.map((job) => this.catchUp(job)));
      runs = await read();
    }
    return jobs.flatMap((job) => {
      const run = runs.get(job.id);
      return job.tool === CHECK_TOOL ? (run ? checkEvidence(job, run) : []) : commandEvidence(job);
    });
  }

  forgetSessions(sessionIds: string[], sweep: Sweep): Promise<void> {
    return sweep.deleteBy('sessionId', sessionIds, [CheckRun]);
  }

  /** With the runner away, the next reader tries again. */
  private async catchUp(job: Job): Promise<void> {
    if (!this.hub.isOnline(job.runnerKey)) return;
    await this.conclude(job, AbortSignal.timeout(REPORT_PATIENCE_MS)).catch((error: unknown) => {
      if (!(error instanceof DomainError)) throw error;
    });
  }
}

function isSessionCheck({ tool, purpose, sessionId }: Job): boolean {
  return tool === CHECK_TOOL && purpose === 'validation' && sessionId !== null;
}
