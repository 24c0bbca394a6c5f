import { DomainError } from '@farhand/protocol';
import { type Input, type Output, Tool, type ToolCall, clamped, defineTool } from '@farhand/tooling';
import { z } from 'zod';
import { JobSelector } from '../job-access.js';
import { ObserveJobs, Observed } from '../tools/observe-jobs.tool.js';

const spec = defineTool({
  name: 'read_job_tail',
  aliases: ['job_tail'],
  description: "One item of observe_jobs, with flat arguments: a job's status and its last lines.",
  category: 'commands',
  listing: 'hidden',
  scopes: ['runtime:read'],
  effect: 'read',
  target: 'optional',
  input: z.strictObject({
    job_id: JobSelector,
    tail_lines: clamped(1, 500).default(200),
    after_observation_token: z.string().max(64).optional(),
    wait_secs: clamped(0, 100).optional(),
  }),
  output: Observed,
});

@Tool(spec)
export class ReadJobTail {
  constructor(private readonly observer: ObserveJobs) {}

  async run({ tail_lines, wait_secs, ...item }: Input<typeof spec>, call: ToolCall): Promise<Output<typeof spec>> {
    const { items } = await this.observer.run({ items: [item], tail_lines, wait_secs, summary_only: false }, call);
    const [seen] = items;
    if (seen && 'job_id' in seen) return seen;
    const { reason_code: kind = '', error: message = '' } = seen ?? {};
    throw DomainError.fromWire({ kind, message, next: '', stateChanged: false, details: {} });
  }
}
