import { type Input, type Output, Tool, type ToolCall, defineTool } from '@farhand/tooling';
import { z } from 'zod';
import { JobAccess, JobSelector } from '../job-access.js';
import { ShownStatus } from '../job-output.js';
import { Jobs } from '../jobs.js';
import { EndNotes, endNotes } from '../end-notes.js';
import { WakeUps } from '../wake-ups.js';

const spec = defineTool({
  name: 'wait_for_job_terminal',
  description:
    "Ask to be told once when a job ends, without waiting now. The news comes as finished_jobs beside the session's next result.",
  category: 'commands',
  listing: 'extended',
  scopes: ['runtime:read'],
  effect: 'record',
  target: 'optional',
  resumable: true,
  input: z.strictObject({ job_id: JobSelector }),
  output: z.object({
    /** Absent for a job that has already ended. */
    wait_id: z.string().optional(),
    status: ShownStatus,
    exit_code: z.int().optional(),
    ...EndNotes.shape,
  }),
  subject: ({ job_id }) => job_id,
});

@Tool(spec)
export class WaitForJobTerminal {
  constructor(
    private readonly access: JobAccess,
    private readonly jobs: Jobs,
    private readonly wakeUps: WakeUps,
  ) {}

  async run({ job_id }: Input<typeof spec>, call: ToolCall): Promise<Output<typeof spec>> {
    const job = await this.access.job(call, job_id);
    if (job.isFinished) return { status: job.status, exit_code: job.exitCode ?? undefined, ...endNotes(job, call) };
    const wait_id = await this.wakeUps.add({
      id: `wc_job_wait_${call.effectId}`,
      jobId: job.id,
      ownerId: call.principal.ownerId,
      sessionId: call.evidenceSession?.id ?? job.sessionId,
    });
    return { wait_id, status: this.jobs.statusOf(job) };
  }
}
