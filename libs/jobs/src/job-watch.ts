import { Bus, Drain } from '@farhand/cluster';
import type { Reader } from '@farhand/database';
import type { ToolCall } from '@farhand/tooling';
import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { filter, fromEvent, merge, timer } from 'rxjs';
import { In } from 'typeorm';
import { JOB_NEWS } from './job-tracker.js';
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
export class JobWatch {
  constructor(
    @InjectRepository(Job) private readonly jobs: Reader<Job>,
    private readonly bus: Bus,
    private readonly drain: Drain,
  ) {}

  /** Looks now and after each change, and returns the last sight: the one that is enough, or the one at the end. */
  async until<Sight>(
    watched: Job[],
    call: ToolCall,
    { ms, onOutput = false, look, enough }: Wait<Sight>,
  ): Promise<Sight> {
    const ids = watched.map(({ id }) => id);
    const deadline = Math.min(Date.now() + ms, call.waitUntil);
    const wait = { over: deadline <= Date.now() || call.signal.aborted, wake: (): void => undefined };
    const news = merge(
      this.bus
        .on(JOB_NEWS)
        .pipe(
          filter(
            ({ payload: { jobId, runnerKey, printed } }) =>
              (onOutput || !printed) && watched.some((job) => job.id === jobId || job.runnerKey === runnerKey),
          ),
        ),
      // News from that replica may have been missed.
      this.bus.peerJoined,
    ).subscribe(() => wait.wake());
    const end = merge(timer(new Date(deadline)), fromEvent(call.signal, 'abort'), this.drain.begun).subscribe(() => {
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
}
