import { DomainError, type LogPosition } from '@farhand/protocol';
import { type Input, type Output, Tool, type ToolCall, clamped, defineTool, rare } from '@farhand/tooling';
import { z } from 'zod';
import { JobAccess, JobSelector } from '../job-access.js';
import { JobOutput, OutputFields, type Reading, ShownStatus, outputBudget } from '../job-output.js';
import { JobWatch } from '../job-watch.js';
import type { Job } from '../job.entity.js';
import { Jobs } from '../jobs.js';
import { observationToken, positionOf } from '../observation-token.js';

/** Of a check that passed, whose end says all there is to say. */
const SUMMARY_LINES = 8;

const Item = z
  .strictObject({
    job_id: JobSelector.optional(),
    after_observation_token: z.string().max(64).optional(),
    observation_ref: rare(JobSelector.optional()),
  })
  .refine(
    (item) => (item.job_id === undefined) !== (item.observation_ref === undefined),
    'give job_id or observation_ref',
  );

export const Observed = z.object({
  job_id: z.string(),
  status: ShownStatus,
  terminal: z.boolean(),
  observation_token: z.string().optional(),
  observation_ref: z.string().optional(),
  ...OutputFields.shape,
});

const spec = defineTool({
  name: 'observe_jobs',
  description:
    "Get jobs' status and output. A token gives only new output. wait_secs waits for output after a token, or with wake_on=terminal for the end.",
  category: 'commands',
  listing: 'default',
  scopes: ['runtime:read'],
  effect: 'read',
  target: 'optional',
  input: z.strictObject({
    items: z.array(Item).min(1).max(8),
    wait_secs: clamped(0, 100).optional(),
    wake_on: z.enum(['change', 'meaningful_change', 'terminal', 'all_terminal']).optional(),
    tail_lines: rare(clamped(1, 200).optional()),
    summary_only: rare(z.boolean().default(true)),
  }),
  output: z.object({
    items: z.array(z.union([Observed, z.object({ index: z.int(), reason_code: z.string(), error: z.string() })])),
  }),
});

interface Watched {
  job: Job;
  after?: LogPosition;
}

@Tool(spec)
export class ObserveJobs {
  constructor(
    private readonly access: JobAccess,
    private readonly jobs: Jobs,
    private readonly output: JobOutput,
    private readonly watch: JobWatch,
  ) {}

  async run(input: Input<typeof spec>, call: ToolCall): Promise<Output<typeof spec>> {
    const items = await Promise.all(input.items.map((item) => this.resolve(item, call)));
    const watched = items.filter((item): item is Watched => !(item instanceof DomainError));
    // A wrong item is worth hearing of now, not after the wait.
    const ms = watched.length < items.length ? 0 : (input.wait_secs ?? 0) * 1000;
    const readings = await this.observe(watched, input, call, ms);
    const shown = await Promise.all(readings.map((reading, at) => this.show(reading, watched[at]?.after, call)));
    return {
      items: items.flatMap((item, index): Output<typeof spec>['items'] =>
        item instanceof DomainError ? [{ index, reason_code: item.kind, error: item.explanation }] : shown.splice(0, 1),
      ),
    };
  }

  private async resolve(item: z.infer<typeof Item>, call: ToolCall): Promise<Watched | DomainError> {
    try {
      const { job, token } = await this.access.observation(call, item.job_id ?? item.observation_ref ?? '');
      const given = item.after_observation_token ?? token;
      return { job, after: given === undefined ? undefined : positionOf(job.id, given) };
    } catch (error) {
      if (error instanceof DomainError) return error;
      throw error;
    }
  }

  private async observe(watched: Watched[], input: Input<typeof spec>, call: ToolCall, ms: number): Promise<Reading[]> {
    const { wake_on: wakeOn = 'change', tail_lines, summary_only } = input;
    const jobs = watched.map(({ job }) => job);
    const maxBytes = outputBudget(call, jobs.length);
    const read = (now: Job[]): Promise<Reading[]> =>
      Promise.all(
        now.map((job, at) => {
          const passedCheck = job.purpose === 'validation' && job.status === 'completed';
          const tailLines = tail_lines ?? (summary_only && passedCheck ? SUMMARY_LINES : undefined);
          return this.output.read(job, call, { after: watched[at]?.after, maxBytes, tailLines });
        }),
      );
    if (ms === 0) return read(jobs);
    if (wakeOn === 'terminal' || wakeOn === 'all_terminal') {
      const enough = (now: Job[]): boolean => now[wakeOn === 'terminal' ? 'some' : 'every']((job) => job.isFinished);
      return read(await this.watch.until(jobs, call, { ms, look: (now) => now, enough }));
    }
    // Without a token there is no "since", so everything is news.
    if (watched.some(({ after }) => !after)) return read(jobs);
    const isNews = (text = ''): boolean =>
      wakeOn === 'change' ? text !== '' : text.trim() !== '' && text.includes('\n');
    const changed = ({ job, fields }: Reading, at: number): boolean =>
      job.isFinished || job.status !== jobs[at]?.status || isNews(fields.stdout_tail) || isNews(fields.stderr_tail);
    return this.watch.until(jobs, call, { ms, onOutput: true, look: read, enough: (now) => now.some(changed) });
  }

  private async show(
    { job, fields, end }: Reading,
    after: LogPosition | undefined,
    call: ToolCall,
  ): Promise<z.infer<typeof Observed>> {
    const token = observationToken(job.id, end ?? after ?? { stdout: 0, stderr: 0 });
    return {
      job_id: job.id,
      status: this.jobs.statusOf(job),
      terminal: job.isFinished,
      observation_token: token,
      observation_ref: job.isFinished ? undefined : await this.access.refFor(call, job, token),
      ...fields,
    };
  }
}
