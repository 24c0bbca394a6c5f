import type { Reader } from '@farhand/database';
import { DomainError, clip } from '@farhand/protocol';
import { ProjectAccess, type ProjectHandle, ShortRefs, type ToolCall, requireRole } from '@farhand/tooling';
import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { z } from 'zod';
import { Job } from './job.entity.js';

export const JOB_REF = 'j';

/** A job's id, or an observation ref. */
export const JobSelector = z.string().min(1).max(80);

/** A job is seen only by callers who may use its project. To anyone else it does not exist. */
@Injectable()
export class JobAccess {
  constructor(
    @InjectRepository(Job) private readonly jobs: Reader<Job>,
    private readonly projects: ProjectAccess,
    private readonly refs: ShortRefs,
  ) {}

  async job(call: ToolCall, selector: string): Promise<Job> {
    return (await this.observation(call, selector)).job;
  }

  /** For a call that stops or feeds the job, and which then belongs to the job's project. */
  async jobToControl(call: ToolCall, selector: string): Promise<{ job: Job; project: ProjectHandle }> {
    const job = await this.job(call, selector);
    const project = call.project ?? (await this.projects.byKey(call.principal, job.projectKey));
    call.report({ jobId: job.id, project });
    requireRole(project, 'developer');
    return { job, project };
  }

  /** A ref also stands for a place in the job's output, which is returned as its token. */
  async observation(call: ToolCall, selector: string): Promise<{ job: Job; token?: string }> {
    const target = await this.refs.resolve(call.principal.ownerId, JOB_REF, selector);
    const [id = selector, token] = target?.split(' ') ?? [];
    const job = await this.jobs.findOneBy({ id });
    if (!job || !(await this.projectOf(call, job.projectKey))) {
      throw new DomainError('job_not_found', `There is no job ${clip(selector, 40)}.`, 'Call list_jobs.');
    }
    if (call.project && call.project.key !== job.projectKey) {
      throw new DomainError('job_project_mismatch', 'That job belongs to another project.', 'Leave project out.');
    }
    return { job, token };
  }

  refFor({ principal }: ToolCall, job: Job, token: string): Promise<string> {
    return this.refs.refFor(principal.ownerId, JOB_REF, `${job.id} ${token}`);
  }

  async projectOf({ principal }: ToolCall, key: string): Promise<ProjectHandle | undefined> {
    try {
      return await this.projects.byKey(principal, key);
    } catch (error) {
      if (error instanceof DomainError) return undefined;
      throw error;
    }
  }
}
