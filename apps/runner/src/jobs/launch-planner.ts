import { DomainError, type LogStream, clip, errorMessage, joinAccess, redact } from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import { existsSync, readdirSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { relative } from 'node:path';
import { accessOf } from '../config/command-policy.js';
import { RunnerConfig } from '../config/runner-config.js';
import { Masks } from '../masking/masks.js';
import { ProgramLauncher } from '../programs/program-launcher.js';
import { ProjectRegistry } from '../projects/project-registry.js';
import type { Ending } from './active-job.js';
import { JobFiles } from './job-files.js';
import { JobGrants } from './job-grants.js';
import type { JobOrder } from './job-order.js';
import type { Launch } from './supervisor/messages.js';
import { claimOf } from './supervisor/records.js';

/** So much of each end of a job's output is searched for signs of the sandbox. */
const END_BYTES = 16 * 1024;

/** Works out what to tell the supervisor when a job's turn comes. The plan holds secrets, so it is never stored. */
@Injectable()
export class LaunchPlanner {
  constructor(
    private readonly config: RunnerConfig,
    private readonly files: JobFiles,
    private readonly grants: JobGrants,
    private readonly projects: ProjectRegistry,
    private readonly programs: ProgramLauncher,
  ) {}

  async plan(order: JobOrder): Promise<{ launch: Launch; mustStayAbsent?: string[] }> {
    const { jobId, command, cwd, stdin, timeoutSecs, pythonPath, stage } = order;
    const project = await this.projects.open(order.project);
    await project.untilWritable();
    if (!existsSync(cwd)) {
      const gone = `cwd ${relative(project.root, cwd)} was deleted while the job was queued.`;
      throw new DomainError('not_found', gone, '');
    }
    const agent = this.config.settings.coding_agents.find(({ id }) => id === order.agent);
    const access = joinAccess(accessOf(agent?.sandbox ?? true), await this.grants.accessFor(project, order));
    const view = stage?.onView ? this.files.viewDir(jobId, stage.index) : undefined;
    const job = { id: jobId, timeoutMs: timeoutSecs * 1000, access, view };
    const purpose = { kind: 'job' as const, project, job, scratch: this.scratchOf(order), named: agent?.command };
    const context = await this.programs.prepare(purpose, cwd);
    const { argv, env, secrets } = await context.program(command, { env: order.env, pythonPath, tty: order.tty });
    // The launch knows every value that is masked in the output.
    if (order.shown !== undefined)
      this.files.shownCommand(jobId).tryToWrite({ text: redact(new Masks(secrets).apply(order.shown)) });
    const launch: Launch = {
      dir: this.files.dir(jobId, stage?.index),
      argv,
      cwd,
      env,
      secrets,
      stdin,
      sandboxed: context.sandboxed,
      timeoutMs: job.timeoutMs,
      maxLogBytes: this.config.settings.job_logs.max_job_mb * 1024 * 1024,
    };
    return { launch, mustStayAbsent: context.mustStayAbsent };
  }

  /** Tidies up after a job's process. What it returns becomes part of the job's result. */
  async conclude(order: JobOrder, ending: Ending): Promise<Partial<Ending>> {
    const { jobId, cwd, mustStayAbsent, stage } = order;
    const project = this.projects.find(order.project.id);
    if (!mustStayAbsent || project?.root !== order.project.root) return {};
    for (const path of mustStayAbsent) await rm(path, { recursive: true, force: true });
    try {
      const output = (await Promise.all([this.endsOf(order, 'stdout'), this.endsOf(order, 'stderr')])).join('\n');
      const failed = ending.status === 'failed' || ending.status === 'timed_out';
      const times = {
        startedAt: claimOf(this.files.dir(jobId, stage?.index)).read()?.startedAt,
        endedAt: ending.endedAt,
      };
      return { obstacle: await this.programs.conclude(project, { jobId, cwd, output, failed, ...times }) };
    } catch (error) {
      // The command's own result matters more.
      return { obstacle: { note: `The sandbox could not tidy up after it: ${clip(errorMessage(error), 300)}` } };
    }
  }

  /** A job that has its scratch folder mounted needs mounts of its own, which takes longer. Most have no use for it. */
  private scratchOf({ jobId, command, env, stage }: JobOrder): string | undefined {
    const scratch = this.files.scratchDir(jobId, stage?.index);
    return readdirSync(scratch).length > 0 || JSON.stringify([command, env]).includes(jobId) ? scratch : undefined;
  }

  private async endsOf({ jobId, stage }: JobOrder, stream: LogStream): Promise<string> {
    const log = await this.files.log(jobId, stream, stage?.index);
    const ends = [log.read(0, END_BYTES), log.read(Math.max(END_BYTES, log.size - END_BYTES), log.size)];
    return Buffer.concat(await Promise.all(ends)).toString();
  }
}
