import { DomainError, FollowUp, continuation } from '@farhand/protocol';
import { type ToolCall, forError } from '@farhand/tooling';
import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { JobOutput, OutputFields, ShownStatus } from './job-output.js';
import type { Job } from './job.entity.js';
import { Jobs } from './jobs.js';

/** Enough of a command that is still running to show what it is doing. */
const PROGRESS = { tailLines: 5, maxBytes: 2000 };
const CONTINUATION_WAIT_SECS = 60;

export const CommandResult = z.object({
  execution_state: z.literal('pending').optional(),
  job_id: z.string().optional(),
  /** Left out while it is `running`. */
  status: ShownStatus.optional(),
  interactive: z.literal(true).optional(),
  ...OutputFields.shape,
  continuation: FollowUp.optional(),
});
export type CommandResult = z.infer<typeof CommandResult>;

/** A job as the answer to the call that started it. */
@Injectable()
export class CommandResults {
  constructor(
    private readonly jobs: Jobs,
    private readonly output: JobOutput,
  ) {}

  /** The exit code and output, or the way to wait for them. Throws for every ending but exit code 0. */
  async of(job: Job, call: ToolCall): Promise<CommandResult> {
    const {
      job: now,
      fields,
      end,
    } = await this.output.read(job, job.status === 'completed' ? call : forError(call), job.isFinished ? {} : PROGRESS);
    if (!now.isFinished) return { ...this.pending(now), ...fields };
    if (!job.isFinished) return this.of(now, call);
    const hasMore = fields.stdout_truncated ?? fields.stderr_truncated ?? (!end && job.startedAt !== null);
    const result = { ...fields, job_id: hasMore ? job.id : undefined };
    if (job.status === 'completed') return result;
    const isInError = job.exitCode === null && result.note === job.problem;
    throw failureOf(job, { ...result, note: isInError ? undefined : result.note });
  }

  pending(job: Job): CommandResult {
    const status = this.jobs.statusOf(job);
    return {
      execution_state: 'pending',
      job_id: job.id,
      status: status === 'running' ? undefined : status,
      note: job.problem ?? undefined,
      continuation: continuation('observe_jobs', {
        items: [{ job_id: job.id }],
        wait_secs: CONTINUATION_WAIT_SECS,
        wake_on: 'terminal',
      }),
    };
  }
}

function failureOf(job: Job, result: CommandResult): DomainError {
  const kind = job.failureKind ?? 'command_exit_nonzero';
  const fail = (cause: string, next: string, stateChanged: boolean | null, more = {}): DomainError =>
    new DomainError(kind, cause, next, { stateChanged, details: { failure_kind: kind, ...more, ...result } });
  const problem = job.problem ?? '';
  switch (kind) {
    case 'command_exit_nonzero':
      return fail(
        job.signal ? `The command was ended by ${job.signal}.` : `The command exited with ${String(job.exitCode)}.`,
        result.job_id ? 'read_job_log has the rest.' : 'See its output.',
        true,
      );
    case 'spawn_failed':
      return fail(problem, 'Nothing was run.', false, { execution_state: 'not_started' });
    case 'timeout':
      return fail(
        `The command was ended after ${String(job.timeoutSecs)} s, with all that it had started.`,
        "If it needs longer, raise timeout_secs, which the runner's policy may cap.",
        true,
        { execution_state: 'timed_out', recovery_kind: 'fix_input' },
      );
    case 'job_stopped':
      return job.status === 'cancelled'
        ? fail('The job was cancelled.', problem, false, { execution_state: 'not_started' })
        : fail('The job was stopped.', 'Run it again only if it is still wanted.', true);
    case 'outcome_unknown':
      return fail(`The job was lost. ${problem}`, 'Inspect the project before you repeat it.', null, {
        execution_state: 'outcome_unknown',
        direct_retry_safe: false,
      });
  }
}
