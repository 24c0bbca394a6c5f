import { JobInputState, writeJobInput } from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import {
  type Background,
  type Input,
  type Output,
  type ProjectHandle,
  Tool,
  type ToolCall,
  boundedText,
  defineTool,
} from '@farhand/tooling';
import { z } from 'zod';
import { JobAccess, JobSelector } from '../job-access.js';
import { JobOutput, OutputFields, ShownStatus } from '../job-output.js';
import { JobWatch } from '../job-watch.js';

/** Time for a program to draw its answer, or to end. */
const ANSWER_MS = 1000;

const spec = defineTool({
  name: 'write_job_input',
  aliases: ['job_write_input'],
  description:
    "Write to an interactive job's stdin, and close it with close=true. A repeated input_id writes nothing again. State pending means the data is stored and goes in when the job reads. With tty it returns the screen; \\n is Enter, \\u0003 Ctrl-C, \\u001b[B Down.",
  category: 'commands',
  listing: 'extended',
  scopes: ['job:run'],
  effect: 'command',
  target: 'optional',
  resumable: true,
  input: z.strictObject({
    job_id: JobSelector,
    input_id: z.string().min(1).max(128),
    data: boundedText(64 * 1024).default(''),
    close: z.boolean().default(false),
  }),
  output: z.object({
    state: JobInputState,
    replayed: z.literal(true).optional(),
    /** The rest is for a job with a terminal: what it made of the input. */
    status: ShownStatus.optional(),
    ...OutputFields.shape,
  }),
  subject: ({ job_id }) => job_id,
});

@Tool(spec)
export class WriteJobInput {
  constructor(
    private readonly access: JobAccess,
    private readonly output: JobOutput,
    private readonly watch: JobWatch,
    private readonly hub: RunnerHub,
  ) {}

  async reach({ job_id }: Input<typeof spec>, call: ToolCall): Promise<ProjectHandle[]> {
    return [(await this.access.jobToControl(call, job_id)).project];
  }

  async background({ job_id }: Input<typeof spec>, call: ToolCall): Promise<Background> {
    return { "The job's command": (await this.access.job(call, job_id)).summary };
  }

  async run({ job_id, input_id, data, close }: Input<typeof spec>, call: ToolCall): Promise<Output<typeof spec>> {
    const { job } = await this.access.jobToControl(call, job_id);
    const request = { jobId: job.id, inputId: input_id, data, close };
    const { state, replayed, screenAt } = await this.hub.callRunner(job.runnerKey, writeJobInput, request, call.signal);
    const written = { state, replayed: replayed || undefined };
    if (!screenAt || replayed) return written;
    const answer = await this.output.read(await this.watch.end(job, call, ANSWER_MS), call, { after: screenAt });
    return { ...written, status: answer.job.status, ...answer.fields };
  }
}
