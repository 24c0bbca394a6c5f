import type { JobState, JobStatus } from '@farhand/protocol';
import type { JobOrder } from './job-order.js';
import type { Exit } from './supervisor/messages.js';

/** How a job ended, apart from what its order already says. */
export type Ending = Omit<JobState, 'jobId' | 'timeoutSecs' | 'startedAt' | 'sourceBefore'>;

/** A job whose result is not on disk yet. From `preparing` to `closing` it holds one of the runner's slots. */
export class ActiveJob {
  phase: 'waiting' | 'preparing' | 'supervised' | 'closing' | 'ended' = 'waiting';
  startedAt?: number;
  ending?: Ending;

  constructor(readonly order: JobOrder) {}

  get id(): string {
    return this.order.jobId;
  }

  get holdsSlot(): boolean {
    return this.phase !== 'waiting' && this.phase !== 'ended';
  }

  get state(): JobState {
    const { jobId, timeoutSecs, sourceBefore, stopRequested } = this.order;
    const status = stopRequested ? 'stop_requested' : this.startedAt === undefined ? 'queued' : 'running';
    return { jobId, timeoutSecs, status, startedAt: this.startedAt, sourceBefore, ...this.ending };
  }
}

export function endingOf({ endedAt, code, signal, cause, problem, leftRunning }: Exit): Ending {
  const status = cause ?? (code === 0 ? 'completed' : 'failed');
  return { status, endedAt, exitCode: code, signal, problem, leftRunning };
}

export function endingWithoutExit(status: JobStatus, problem: string): Ending {
  return { status, endedAt: Date.now(), problem };
}
