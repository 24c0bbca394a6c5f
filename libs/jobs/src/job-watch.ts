import type { Reader } from '@farhand/database';
import { jobPrinted } from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import type { ToolCall } from '@farhand/tooling';
import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { EMPTY, ReplaySubject, filter, fromEvent, merge, timer } from 'rxjs';
import { In } from 'typeorm';
import { JobTracker } from './job-tracker.js';
import { Job } from './job.entity.js';

interface Wait<Sight> {
  ms: number;
  /** Look again when a job prints, too. */
  onOutput?: boolean;
  look: (jobs: Job[]) => Promise<Sight> | Sight;
  enough: (sight: Sight) => boolean;
}

/** Waiting on jobs, by events and within the call's budget. */
@Injectable()
export class JobWatch implements OnModuleDestroy {
  private readonly closing = new ReplaySubject<void>(1);

  constructor(
    @InjectRepository(Job) private readonly jobs: Reader<Job>,
    private readonly tracker: JobTracker,
    private readonly hub: RunnerHub,
  ) {}

  /** Looks now and after each change, and returns the last sight: the one that is enough, or the one at the end. */
  async until<Sight>(watched: Job[], call: ToolCall, { ms, onOutput, look, enough }: Wait<Sight>): Promise<Sight> {
    const ids = watched.map(({ id }) => id);
    const deadline = Math.min(Date.now() + ms, call.waitUntil);
    const wait = { over: deadline <= Date.now() || call.signal.aborted, wake: (): void => undefined };
    const news = merge(
      this.tracker.changed.pipe(filter(({ id }) => ids.includes(id))),
      this.tracker.caughtUp.pipe(filter((key) => watched.some(({ runnerKey }) => runnerKey === key))),
      onOutput ? this.hub.events(jobPrinted).pipe(filter(({ payload }) => ids.includes(payload.jobId))) : EMPTY,
    ).subscribe(() => wait.wake());
    const end = merge(timer(new Date(deadline)), fromEvent(call.signal, 'abort'), this.closing).subscribe(() => {
      wait.over = true;
      wait.wake();
    });
    try {
      for (;;) {
        // Armed before the look, so that news which arrives during it is not missed.
        const woken = new Promise<void>((resolve) => (wait.wake = resolve));
        const rows = await this.jobs.findBy({ id: In(ids) });
        const sight = await look(watched.map((job) => rows.find(({ id }) => id === job.id) ?? job));
        if (wait.over || enough(sight)) return sight;
        await woken;
      }
    } finally {
      news.unsubscribe();
      end.unsubscribe();
    }
  }

  /** One job, when it has ended or the time is up. */
  async end(job: Job, call: ToolCall, ms: number): Promise<Job> {
    if (job.isFinished) return job;
    return this.until([job], call, { ms, look: ([now = job]) => now, enough: ({ isFinished }) => isFinished });
  }

  onModuleDestroy(): void {
    this.closing.next();
  }
}
