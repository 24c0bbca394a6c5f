import type { Reader } from '@farhand/database';
import { ACTIVE_JOB_STATUSES } from '@farhand/protocol';
import {
  type Input,
  type Output,
  type ProjectHandle,
  Tool,
  type ToolCall,
  clamped,
  defineTool,
} from '@farhand/tooling';
import { InjectRepository } from '@nestjs/typeorm';
import { type FindOptionsWhere, In } from 'typeorm';
import { z } from 'zod';
import { JobAccess } from '../job-access.js';
import { ShownStatus } from '../job-output.js';
import { Job, PURPOSES } from '../job.entity.js';
import { Jobs } from '../jobs.js';

const PAGE = 200;

const spec = defineTool({
  name: 'list_jobs',
  description: 'List jobs, newest first and without their output: those of a session, of a project, or all of yours.',
  category: 'commands',
  listing: 'extended',
  scopes: ['runtime:read'],
  effect: 'read',
  target: 'optional',
  input: z.strictObject({
    status: z
      .enum([...ShownStatus.options, 'agent_queued', 'timeout'])
      .transform((name) => (name === 'agent_queued' ? 'queued' : name === 'timeout' ? 'timed_out' : name))
      .optional(),
    limit: clamped(1, 100).default(20),
  }),
  output: z.object({
    jobs: z.array(
      z.object({
        job_id: z.string(),
        status: ShownStatus,
        exit_code: z.int().optional(),
        created_at: z.string(),
        duration_secs: z.number().optional(),
        project: z.string().optional(),
        purpose: z.enum(PURPOSES).optional(),
        command: z.string(),
      }),
    ),
    truncated: z.literal(true).optional(),
  }),
});

type Listed = Output<typeof spec>['jobs'][number];

@Tool(spec)
export class ListJobs {
  constructor(
    @InjectRepository(Job) private readonly rows: Reader<Job>,
    private readonly access: JobAccess,
    private readonly jobs: Jobs,
  ) {}

  async run({ status, limit }: Input<typeof spec>, call: ToolCall): Promise<Output<typeof spec>> {
    const { session, project, principal } = call;
    const where: FindOptionsWhere<Job> = {
      ...(session ? { sessionId: session.id } : project ? { projectKey: project.key } : { ownerId: principal.ownerId }),
      ...(status && { status: status === 'recovering' ? In(ACTIVE_JOB_STATUSES) : status }),
    };
    const projects = new Map<string, ProjectHandle | undefined>();
    const jobs: Listed[] = [];
    for (let skip = 0; ; skip += PAGE) {
      const page = await this.rows.find({ where, order: { createdAt: 'DESC' }, skip, take: PAGE });
      for (const job of page) {
        const key = job.projectKey;
        if (!projects.has(key)) projects.set(key, await this.access.projectOf(call, key));
        if (!projects.get(key) || (status && this.jobs.statusOf(job) !== status)) continue;
        if (jobs.length === limit) return { jobs, truncated: true };
        jobs.push({ ...this.describe(job), project: project ? undefined : projects.get(key)?.id });
      }
      if (page.length < PAGE) return { jobs };
    }
  }

  private describe(job: Job): Listed {
    const { startedAt, endedAt } = job;
    return {
      job_id: job.id,
      status: this.jobs.statusOf(job),
      exit_code: job.exitCode ?? undefined,
      created_at: new Date(job.createdAt).toISOString().replace(/\.\d+/, ''),
      duration_secs: startedAt && endedAt ? Math.round((endedAt - startedAt) / 100) / 10 : undefined,
      purpose: job.purpose ?? undefined,
      command: job.summary,
    };
  }
}
