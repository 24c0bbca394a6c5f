import { type Input, type Output, Tool, type ToolCall, clamped, defineTool } from '@farhand/tooling';
import { z } from 'zod';
import { JobAccess, JobSelector } from '../job-access.js';
import { JobOutput, OutputFields, ShownStatus } from '../job-output.js';
import { JobWatch } from '../job-watch.js';
import type { Job } from '../job.entity.js';

const SHORT_TAIL = { tailLines: 10, maxBytes: 2000 };

const spec = defineTool({
  name: 'wait_for_job_readiness',
  description: 'Wait until any or all of these jobs have ended. Each that has comes with its exit code and last lines.',
  category: 'commands',
  listing: 'extended',
  scopes: ['runtime:read'],
  effect: 'read',
  target: 'optional',
  input: z.strictObject({
    job_ids: z.array(JobSelector).min(1).max(8),
    mode: z.enum(['any', 'all']),
    wait_secs: clamped(1, 45),
  }),
  output: z.object({
    wait_state: z.enum(['ready', 'deadline']),
    ready: z.array(
      z.object({
        job_id: z.string(),
        status: ShownStatus,
        outcome: z.enum(['succeeded', 'failed', 'timed_out', 'cancelled', 'unknown']),
        ...OutputFields.shape,
      }),
    ),
    pending_job_ids: z.array(z.string()),
  }),
});

type Ready = Output<typeof spec>['ready'][number];

const OUTCOMES: Partial<Record<Job['status'], Ready['outcome']>> = {
  completed: 'succeeded',
  failed: 'failed',
  timed_out: 'timed_out',
  stopped: 'cancelled',
  cancelled: 'cancelled',
};

@Tool(spec)
export class WaitForJobReadiness {
  constructor(
    private readonly access: JobAccess,
    private readonly output: JobOutput,
    private readonly watch: JobWatch,
  ) {}

  async run({ job_ids, mode, wait_secs }: Input<typeof spec>, call: ToolCall): Promise<Output<typeof spec>> {
    const named = await Promise.all([...new Set(job_ids)].map((id) => this.access.job(call, id)));
    const enough = (jobs: Job[]): boolean => jobs[mode === 'any' ? 'some' : 'every']((job) => job.isFinished);
    const jobs = await this.watch.until(named, call, { ms: wait_secs * 1000, look: (now) => now, enough });
    return {
      wait_state: enough(jobs) ? 'ready' : 'deadline',
      ready: await Promise.all(jobs.filter((job) => job.isFinished).map((job) => this.describe(job, call))),
      pending_job_ids: jobs.filter((job) => !job.isFinished).map(({ id }) => id),
    };
  }

  private async describe(job: Job, call: ToolCall): Promise<Ready> {
    const { fields } = await this.output.read(job, call, SHORT_TAIL);
    return { job_id: job.id, status: job.status, outcome: OUTCOMES[job.status] ?? 'unknown', ...fields };
  }
}
