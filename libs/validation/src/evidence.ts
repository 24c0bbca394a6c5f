import type { Job } from '@farhand/jobs';
import { type CheckId, type CheckOutcome, type Selection, type TestCounts, checkLabel } from '@farhand/protocol';
import type { Expectation } from '@farhand/tooling';
import type { CheckRun } from './check-run.entity.js';

/** One run of one check on one package, or of one command labelled as validation. */
export interface ValidationRun {
  jobId: string;
  /** Its place among its job's checks. */
  step: number;
  command: string;
  /** Absent for a command, which can therefore never stand for a check. */
  check?: CheckId;
  /** Equal for runs of the same check, or of the same command. */
  subject: string;
  selection?: Selection;
  outcome: CheckOutcome | 'running';
  /** The kind of error that its caller saw, if it failed. */
  failureKind?: string;
  tests?: TestCounts;
  errors?: number;
  failedTests?: string[];
  /** The fingerprint of the source when it began. */
  source?: string;
  /** Whether the source was the same when it ended. */
  proven: boolean;
  expectation: Expectation;
}

export function isProven({ sourceBefore, sourceAfter }: Job): boolean {
  return sourceBefore !== null && sourceBefore === sourceAfter;
}

function circumstances(job: Job): Pick<ValidationRun, 'jobId' | 'source' | 'proven' | 'expectation'> {
  return { jobId: job.id, source: job.sourceBefore ?? undefined, proven: isProven(job), expectation: job.expectation };
}

export function commandEvidence(job: Job): ValidationRun {
  const { failureKind } = job;
  const failed = failureKind === 'command_exit_nonzero' || failureKind === 'timeout';
  const ended = failed ? 'failed' : failureKind ? 'interrupted' : 'passed';
  return {
    ...circumstances(job),
    step: 0,
    command: job.summary,
    subject: job.commandDigest,
    outcome: job.isFinished ? ended : 'running',
    failureKind,
  };
}

export function checkEvidence(job: Job, { planned, results, failedTests }: CheckRun): ValidationRun[] {
  const timedOut = job.status === 'timed_out';
  // A report that shows nothing wrong does not outweigh a job that did not end well.
  const credible =
    job.status === 'completed' || results?.some(({ outcome }) => !['passed', 'zero_tests'].includes(outcome));
  const steps = job.isFinished && credible && results ? results : [];
  const firstFailure = steps.findIndex(({ tests }) => tests?.failed);
  return planned.map(({ check, command, selection }, at) => {
    const { outcome = job.isFinished ? 'interrupted' : 'running', tests, errors } = steps[at] ?? {};
    // A check that hangs has failed. Those behind it in the queue never began.
    const hung = timedOut && outcome === 'interrupted' && (at < steps.length || steps.length === 0);
    return {
      ...circumstances(job),
      ...{ step: at, check, command, selection, tests, errors },
      subject: checkLabel(check),
      outcome: hung ? 'failed' : outcome,
      failureKind: hung ? 'timeout' : outcome === 'failed' ? 'validation_failed' : undefined,
      failedTests: at === firstFailure ? (failedTests ?? undefined) : undefined,
    };
  });
}
