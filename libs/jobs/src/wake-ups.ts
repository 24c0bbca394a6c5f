import { Database, type Reader } from '@farhand/database';
import { type CallListener, CallObserver, type FinishedCall } from '@farhand/tooling';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import type { Job } from './job.entity.js';
import { Jobs } from './jobs.js';
import { WakeUp } from './wake-up.entity.js';

const MAX_PER_RESULT = 8;

/** Tells a session of the jobs that it asked about, beside its next result. A call with no news costs no query. */
@Injectable()
@CallObserver()
export class WakeUps implements CallListener, OnModuleInit {
  /** By job id. */
  private readonly armed = new Map<string, WakeUp[]>();
  /** By owner. */
  private readonly due = new Map<string, { wakeUp: WakeUp; job: Job }[]>();

  constructor(
    @InjectRepository(WakeUp) private readonly stored: Reader<WakeUp>,
    private readonly database: Database,
    private readonly jobs: Jobs,
  ) {}

  async onModuleInit(): Promise<void> {
    this.jobs.finished.subscribe((job) => this.ring(job));
    for (const wakeUp of await this.stored.find()) await this.arm(wakeUp);
  }

  /** Returns the wake-up's id, which is an earlier one's if that asked for the same. */
  async add(wakeUp: WakeUp): Promise<string> {
    const same = this.armed
      .get(wakeUp.jobId)
      ?.find(({ ownerId, sessionId }) => ownerId === wakeUp.ownerId && sessionId === wakeUp.sessionId);
    if (same) return same.id;
    await this.database.write((manager) => manager.upsert(WakeUp, wakeUp, ['id']));
    await this.arm(wakeUp);
    return wakeUp.id;
  }

  async afterCall({ call, sessions }: FinishedCall): Promise<Record<string, unknown> | undefined> {
    const { ownerId } = call.principal;
    const waiting = this.due.get(ownerId) ?? [];
    const told = waiting
      .filter(({ wakeUp }) => wakeUp.sessionId === null || sessions.some(({ id }) => id === wakeUp.sessionId))
      .slice(0, MAX_PER_RESULT);
    if (told.length === 0) return undefined;
    this.due.set(
      ownerId,
      waiting.filter((entry) => !told.includes(entry)),
    );
    const ids = told.map(({ wakeUp }) => wakeUp.id);
    await this.database.write((manager) => manager.delete(WakeUp, ids));
    return {
      finished_jobs: told.map(({ wakeUp, job }) => ({
        wait_id: wakeUp.id,
        job_id: job.id,
        status: job.status,
        exit_code: job.exitCode ?? undefined,
      })),
    };
  }

  private async arm(wakeUp: WakeUp): Promise<void> {
    this.armed.set(wakeUp.jobId, [...(this.armed.get(wakeUp.jobId) ?? []), wakeUp]);
    const job = await this.jobs.find(wakeUp.jobId);
    if (job?.isFinished) this.ring(job);
  }

  private ring(job: Job): void {
    for (const wakeUp of this.armed.get(job.id) ?? []) {
      this.due.set(wakeUp.ownerId, [...(this.due.get(wakeUp.ownerId) ?? []), { wakeUp, job }]);
    }
    this.armed.delete(job.id);
  }
}
