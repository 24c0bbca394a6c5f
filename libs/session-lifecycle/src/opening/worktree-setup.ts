import { Jobs, EndNotes, endNotes } from '@farhand/jobs';
import { DomainError, FollowUp, continuation, startWorktreeSetup } from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import type { ProjectCall } from '@farhand/tooling';
import { Injectable } from '@nestjs/common';
import { z } from 'zod';

export const SetupView = z.object({
  status: z.string(),
  job_id: z.string().optional(),
  exit_code: z.int().optional(),
  reason: z.string().optional(),
  ...EndNotes.shape,
  continuation: FollowUp.optional(),
});

/** Runs the owner's setup command in a new worktree. The worktree and its session stand whatever becomes of it. */
@Injectable()
export class WorktreeSetup {
  constructor(
    private readonly jobs: Jobs,
    private readonly hub: RunnerHub,
  ) {}

  async run(call: ProjectCall): Promise<z.input<typeof SetupView>> {
    if (!call.principal.scopes.includes('job:run'))
      return { status: 'not_started', reason: 'This token lacks job:run.' };
    try {
      const description = { tool: 'work_on_project', summary: 'worktree setup', purpose: 'operation' } as const;
      const started = await this.jobs.start(call, description, (jobId) =>
        this.hub.call(call.project, startWorktreeSetup, { jobId }, call.signal),
      );
      const job = await this.jobs.settle(started, call);
      const { id: job_id, status, exitCode, isFinished } = job;
      const observe = { items: [{ job_id }], ...(!isFinished && { wait_secs: 20, wake_on: 'terminal' }) };
      return {
        status,
        job_id,
        exit_code: exitCode ?? undefined,
        ...endNotes(job),
        continuation: status === 'completed' ? undefined : continuation('observe_jobs', observe),
      };
    } catch (error) {
      if (!(error instanceof DomainError)) throw error;
      return { status: error.stateChanged === false ? 'not_started' : 'outcome_unknown', reason: error.explanation };
    }
  }
}
