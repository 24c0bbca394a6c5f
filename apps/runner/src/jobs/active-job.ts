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
  /** Whether another job has run in the same project at the same time. */
  hadCompany = false;
  /** It listens on a port, so it is mostly idle, and takes no slot. */
  isServer = false;
  waitsFor?: string;

  constructor(readonly order: JobOrder) {}

  get id(): string {
    return this.order.jobId;
  }

  get holdsSlot(): boolean {
    return this.phase !== 'waiting' && this.phase !== 'ended';
  }

  get state(): JobState {
    const { jobId, stopRequested, stage } = this.order;
    const { timeoutSecs, sourceBefore } = stage?.first ?? this.order;
    const startedAt = stage?.first?.startedAt ?? this.startedAt;
    const status = stopRequested ? 'stop_requested' : startedAt === undefined ? 'queued' : 'running';
    const problem = this.phase === 'waiting' ? this.waitsFor : undefined;
    return { jobId, timeoutSecs, status, startedAt, sourceBefore, ...(problem && { problem }), ...this.ending };
  }
}

export function endingOf({ endedAt, code, signal, cause, problem, leftRunning }: Exit): Ending {
  const status = cause ?? (code === 0 ? 'completed' : 'failed');
  return { status, endedAt, exitCode: code, signal, problem, leftRunning };
}

export function endingWithoutExit(status: JobStatus, problem: string): Ending {
  return { status, endedAt: Date.now(), problem };
}
