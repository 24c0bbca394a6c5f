import { type Command, DomainError, type JobOwner, type JobState, clip } from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import { isAbsolute } from 'node:path';
import { RunnerConfig } from '../config/runner-config.js';
import { fileError } from '../files/file-errors.js';
import { realpath, stat } from '../files/quick-fs.js';
import { ProgramLauncher } from '../programs/program-launcher.js';
import type { Project } from '../projects/project.js';
import { SnapshotStore } from '../snapshots/snapshot-store.js';
import { JobFiles, type ScratchFiles } from './job-files.js';
import { JobQueue } from './job-queue.js';
import { writeScript } from './script.js';

interface JobRequest {
  jobId: string;
  owner?: JobOwner;
  command: Command;
  shown?: string;
  /** Relative to the project's root. */
  cwd?: string;
  timeoutSecs: number;
  /** Added to the command's environment. */
  env?: Record<string, string>;
  /** Written to the job's scratch folder first, by name. */
  scratchFiles?: ScratchFiles;
  stdin?: string;
  interactive?: boolean;
  /** Only with `interactive`. */
  tty?: boolean;
  /** Fingerprint the source just before the process starts and just after it ends. */
  proof?: boolean;
  /** The id of the coding agent that this is, whose entry may open more of the sandbox. */
  agent?: string;
  /** Makes it the first stage of a check. */
  stage?: { onView: boolean; notes: unknown };
}

/** The one way to run a command in a project: under the runner's caps, shell profile and sandbox. */
@Injectable()
export class JobLauncher {
  private readonly admissions = new Map<string, Promise<JobState>>();

  constructor(
    private readonly config: RunnerConfig,
    private readonly files: JobFiles,
    private readonly programs: ProgramLauncher,
    private readonly queue: JobQueue,
    private readonly snapshots: SnapshotStore,
  ) {}

  /** Returns once the job is recorded. An id that is already known gives that job's state and runs nothing. */
  async start(project: Project, request: JobRequest): Promise<JobState> {
    const { jobId } = request;
    const known = this.queue.state(jobId) ?? this.admissions.get(jobId);
    if (known) return known;
    const admission = this.admit(project, request).finally(() => this.admissions.delete(jobId));
    this.admissions.set(jobId, admission);
    return admission;
  }

  /** As the queue has it, once a start that is under way has been recorded or refused. */
  async state(jobId: string): Promise<JobState | undefined> {
    return this.queue.state(jobId) ?? this.admissions.get(jobId)?.catch(() => undefined);
  }

  private async admit(project: Project, request: JobRequest): Promise<JobState> {
    const { jobId, command, stdin, interactive, scratchFiles = {}, env = {}, proof = false } = request;
    const cwd = await this.workingFolder(project, request.cwd ?? '.');
    this.programs.checkJob(project);
    if (request.owner?.sessionId) this.snapshots.of(project).activeAt.set(request.owner.sessionId, Date.now());
    try {
      await this.files.create(jobId, scratchFiles, stdin);
      return await this.queue.add({
        jobId,
        owner: request.owner,
        createdAt: Date.now(),
        project: { id: project.id, root: project.root },
        ...('script' in command
          ? await writeScript(command, this.files.scratchDir(jobId), [cwd, project.root])
          : { command }),
        cwd,
        env,
        stdin: interactive ? 'interactive' : stdin === undefined ? 'closed' : 'file',
        tty: request.tty,
        timeoutSecs: Math.min(request.timeoutSecs, this.config.settings.policy.max_timeout_secs),
        proof,
        agent: request.agent,
        shown: request.shown,
        stage: request.stage && { index: 0, ...request.stage },
      });
    } catch (error) {
      throw fileError(error, "the job's files");
    }
  }

  private async workingFolder(project: Project, cwd: string): Promise<string> {
    try {
      const anywhere = this.config.settings.policy.allow_cwd_anywhere && isAbsolute(cwd);
      const real = anywhere ? await realpath(cwd) : (await project.resolve(cwd)).real;
      if ((await stat(real)).isDirectory()) return real;
    } catch (error) {
      throw fileError(error, cwd);
    }
    throw new DomainError('not_directory', `cwd ${clip(cwd, 200)} is a file.`, 'Name a folder.');
  }
}
