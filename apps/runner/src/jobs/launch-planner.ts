import { DomainError } from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import { existsSync } from 'node:fs';
import { delimiter, relative } from 'node:path';
import type { ShellProfile } from '../config/command-policy.js';
import { RunnerConfig } from '../config/runner-config.js';
import { commandLine } from '../programs/command-line.js';
import { commandEnvironment, secretValues } from '../programs/environment.js';
import { Sandbox } from '../programs/sandbox/sandbox.js';
import { ProjectRegistry } from '../projects/project-registry.js';
import type { Project } from '../projects/project.js';
import { JobFiles } from './job-files.js';
import type { JobOrder } from './job-order.js';
import type { Launch } from './supervisor/messages.js';

/** Works out a job's process when its turn comes. The plan holds secrets, so it is never stored. */
@Injectable()
export class LaunchPlanner {
  constructor(
    private readonly config: RunnerConfig,
    private readonly files: JobFiles,
    private readonly projects: ProjectRegistry,
    private readonly sandbox: Sandbox,
  ) {}

  /** Refuses now what no later plan could run. */
  async check(project: Project): Promise<void> {
    this.profileOf(project);
    await this.sandbox.check();
  }

  async plan(order: JobOrder): Promise<{ launch: Launch; mustStayAbsent?: string[] }> {
    const { jobId, cwd, stdin, timeoutSecs, pythonPath } = order;
    const { credentials, settings } = this.config;
    const project = await this.projects.open(order.project);
    await project.untilWritable();
    if (!existsSync(cwd)) {
      const gone = `cwd ${relative(project.root, cwd)} was deleted while the job was queued.`;
      throw new DomainError('not_found', gone, '');
    }
    const profile = this.profileOf(project);
    const env = commandEnvironment(process.env, { ...profile?.env, ...order.env, PWD: cwd }, credentials);
    if (pythonPath) env.PYTHONPATH = [pythonPath, env.PYTHONPATH].filter(Boolean).join(delimiter);
    const argv = await commandLine(order.command, profile, env.PATH);
    const confinement = await this.sandbox.confine(project, {
      cwd,
      temp: this.files.tempDir(jobId),
      scratch: [this.files.scratchDir(jobId)],
      mayWrite: project.entry.allow_patch,
    });
    const launch: Launch = {
      dir: this.files.dir(jobId),
      argv: [...(confinement?.wrapper ?? []), ...argv],
      cwd,
      env,
      secrets: secretValues(env, credentials),
      stdin,
      sandboxed: confinement !== undefined,
      timeoutMs: timeoutSecs * 1000,
      maxLogBytes: settings.job_logs.max_job_mb * 1024 * 1024,
    };
    return { launch, mustStayAbsent: confinement?.mustStayAbsent };
  }

  private profileOf({ entry }: Project): ShellProfile | undefined {
    const { default_profile, profiles } = this.config.settings.shell;
    const name = entry.shell_profile ?? default_profile;
    if (name === undefined) return undefined;
    if (Object.hasOwn(profiles, name)) return profiles[name];
    throw new DomainError(
      'agent_capability_unavailable',
      `The project's shell profile "${name}" is not among the runner's [shell.profiles].`,
      "Ask the user to correct the runner's configuration.",
    );
  }
}
