import { DomainError, stopJob } from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import { type Input, type Output, Tool, type ToolCall, defineTool } from '@farhand/tooling';
import { z } from 'zod';
import { JobAccess, JobSelector } from '../job-access.js';
import { ShownStatus } from '../job-output.js';
import { JobTracker } from '../job-tracker.js';
import { Jobs } from '../jobs.js';

const spec = defineTool({
  name: 'stop_job',
  description: 'End a job and all it started. Needs confirm=true.',
  category: 'commands',
  listing: 'default',
  scopes: ['job:run'],
  effect: 'command',
  needsNoApproval: true,
  target: 'optional',
  resumable: true,
  allowedWhenClosed: true,
  input: z.strictObject({ job_id: JobSelector, confirm: z.boolean().optional() }),
  output: z.object({ status: ShownStatus, exit_code: z.int().optional() }),
  subject: ({ job_id }) => job_id,
});

@Tool(spec)
export class StopJob {
  constructor(
    private readonly access: JobAccess,
    private readonly jobs: Jobs,
    private readonly tracker: JobTracker,
    private readonly hub: RunnerHub,
  ) {}

  async run({ job_id, confirm }: Input<typeof spec>, call: ToolCall): Promise<Output<typeof spec>> {
    let { job } = await this.access.jobToControl(call, job_id);
    if (!confirm) throw new DomainError('confirmation_required', 'Nothing was stopped.', 'Repeat with confirm=true.');
    if (!job.isFinished) {
      const state = await this.hub.callRunner(job.runnerKey, stopJob, { jobId: job.id }, call.signal);
      await this.tracker.apply(job.runnerKey, state);
      job = await this.jobs.settle(job, call);
    }
    return { status: this.jobs.statusOf(job), exit_code: job.exitCode ?? undefined };
  }
}
