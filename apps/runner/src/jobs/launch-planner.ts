import { DomainError } from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { relative } from 'node:path';
import { RunnerConfig } from '../config/runner-config.js';
import { ProgramLauncher } from '../programs/program-launcher.js';
import { ProjectRegistry } from '../projects/project-registry.js';
import type { Ending } from './active-job.js';
import { JobFiles } from './job-files.js';
import type { JobOrder } from './job-order.js';
import type { Launch } from './supervisor/messages.js';

/** Works out what to tell the supervisor when a job's turn comes. The plan holds secrets, so it is never stored. */
@Injectable()
export class LaunchPlanner {
  constructor(
    private readonly config: RunnerConfig,
    private readonly files: JobFiles,
    private readonly projects: ProjectRegistry,
    private readonly programs: ProgramLauncher,
  ) {}

  async plan(order: JobOrder): Promise<{ launch: Launch; mustStayAbsent?: string[] }> {
    const { jobId, command, cwd, stdin, timeoutSecs, pythonPath } = order;
    const project = await this.projects.open(order.project);
    await project.untilWritable();
    if (!existsSync(cwd)) {
      const gone = `cwd ${relative(project.root, cwd)} was deleted while the job was queued.`;
      throw new DomainError('not_found', gone, '');
    }
    const [temp, scratch] = [this.files.tempDir(jobId), this.files.scratchDir(jobId)];
    const context = await this.programs.prepare({ kind: 'job', project, temp, scratch }, cwd);
    const { argv, env, secrets } = await context.program(command, { env: order.env, pythonPath });
    const launch: Launch = {
      dir: this.files.dir(jobId),
      argv,
      cwd,
      env,
      secrets,
      stdin,
      sandboxed: context.sandboxed,
      timeoutMs: timeoutSecs * 1000,
      maxLogBytes: this.config.settings.job_logs.max_job_mb * 1024 * 1024,
    };
    return { launch, mustStayAbsent: context.mustStayAbsent };
  }

  /** Tidies up after a job's process. What it returns becomes part of the job's result. */
  async conclude(order: JobOrder, ending: Ending): Promise<Partial<Ending>> {
    for (const path of order.mustStayAbsent ?? []) await rm(path, { recursive: true, force: true });
    return ending;
  }
}
