import { FollowUp, LogStream, continuation, readJobLog } from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import { type Input, type Output, Tool, type ToolCall, clamped, defineTool, rare } from '@farhand/tooling';
import { z } from 'zod';
import { JobAccess, JobSelector } from '../job-access.js';
import { outputBudget } from '../job-output.js';
import { commandText } from './run-arguments.js';

const DEFAULT_LINES = 200;

const spec = defineTool({
  name: 'read_job_log',
  description: "Read a job's whole log by lines (stdout by default), or only the lines matching the regex pattern.",
  category: 'commands',
  listing: 'default',
  scopes: ['runtime:read'],
  effect: 'read',
  target: 'optional',
  input: z
    .strictObject({
      job_id: JobSelector,
      stream: LogStream.optional(),
      start_line: z.int().min(1).optional(),
      limit: clamped(1, 10_000).optional(),
      pattern: commandText(1000).optional(),
      start_byte: rare(z.int().min(0).optional()),
    })
    .refine(({ pattern, start_byte }) => !pattern || start_byte === undefined, {
      path: ['start_byte'],
      error: 'a search goes by start_line',
    }),
  output: z.object({
    start_line: z.int().optional(),
    total_lines: z.int(),
    dropped_bytes: z.int().optional(),
    text: z.string(),
    continuation: FollowUp.optional(),
  }),
  subject: ({ job_id }) => job_id,
});

@Tool(spec)
export class ReadJobLog {
  constructor(
    private readonly access: JobAccess,
    private readonly hub: RunnerHub,
  ) {}

  async run({ start_line = 1, start_byte, ...same }: Input<typeof spec>, call: ToolCall): Promise<Output<typeof spec>> {
    const { job_id, stream = 'stdout', limit = DEFAULT_LINES, pattern } = same;
    const job = await this.access.job(call, job_id);
    const place = { jobId: job.id, stream, startLine: start_line, startByte: start_byte };
    const request = { ...place, limit, pattern, maxBytes: outputBudget(call) - 2 * (pattern?.length ?? 0) };
    const { next, ...page } = await this.hub.callRunner(job.runnerKey, readJobLog, request, call.signal);
    return {
      start_line: page.startLine,
      total_lines: page.totalLines,
      dropped_bytes: page.droppedBytes || undefined,
      text: page.text,
      continuation:
        next &&
        continuation(spec.name, {
          ...same,
          ...('line' in next ? { start_line: next.line } : { start_byte: next.byte }),
        }),
    };
  }
}
