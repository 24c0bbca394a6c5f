import {
  type InputOf,
  type JobState,
  type OutputOf,
  clip,
  describeCommand,
  findServingJobs,
  inspectJobs,
  jsonBytes,
  readJobLog,
  readJobOutput,
  startJob,
  startJobInTerminal,
  stopJob,
  unlessEmpty,
} from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import { existsSync } from 'node:fs';
import { RunnerConfig } from '../config/runner-config.js';
import { Handles, type ProjectRequest, type RunnerRequest } from '../connection/handles.js';
import { MaskGuard } from '../edits/masks/mask-guard.js';
import { withFailingPipes } from './failing-pipes.js';
import { JobFiles } from './job-files.js';
import { JobLauncher } from './job-launcher.js';
import { JobQueue } from './job-queue.js';
import { excerpt } from './logs/excerpt.js';
import { readPage } from './logs/log-page.js';
import { searchLog } from './logs/log-search.js';
import { requireRawShell } from './raw-shell.js';
import { portsIn, serversIn } from './servers.js';
import { logsOf } from './supervisor/records.js';
import { unknownJob } from './unknown-job.js';

/** Of one stream in a command's result. */
const MAX_EXCERPT_BYTES = 12_000;
const MAX_PORTS = 8;
const SUMMARISED_WHOLE = 100;
const MAX_SHOWN_LENGTH = 64 * 1024;

@Injectable()
export class JobHandlers {
  constructor(
    private readonly config: RunnerConfig,
    private readonly files: JobFiles,
    private readonly launcher: JobLauncher,
    private readonly queue: JobQueue,
    private readonly guard: MaskGuard,
  ) {}

  @Handles(startJob)
  async start(request: InputOf<typeof startJob> & { tty?: true }, { project }: ProjectRequest): Promise<JobState> {
    if (!this.queue.state(request.jobId)) {
      requireRawShell(this.config);
      await this.guard.checkCommand(project, request);
    }
    const text = describeCommand(request.command);
    const shown = text.length > SUMMARISED_WHOLE || text.includes('\n') ? clip(text, MAX_SHOWN_LENGTH) : undefined;
    if (!request.proof) return this.launcher.start(project, { ...request, shown });
    const command = await withFailingPipes(request.command);
    const state = await this.launcher.start(project, { ...request, command, shown });
    const { cwd = '.', timeoutSecs, stdin, interactive } = request;
    if (stdin === undefined && !interactive) this.files.recipe(request.jobId).tryToWrite({ command, cwd, timeoutSecs });
    return state;
  }

  @Handles(startJobInTerminal)
  startInTerminal(request: InputOf<typeof startJobInTerminal>, context: ProjectRequest): Promise<JobState> {
    return this.start({ ...request, interactive: true, tty: true }, context);
  }

  @Handles(inspectJobs)
  async inspect({ jobIds }: InputOf<typeof inspectJobs>): Promise<JobState[]> {
    const states = await Promise.all(jobIds.map((jobId) => this.launcher.state(jobId)));
    return states.filter((state) => state !== undefined);
  }

  @Handles(findServingJobs)
  serving(_: object, { project }: ProjectRequest): Promise<string[]> {
    return this.queue.servingIn(project.root);
  }

  @Handles(stopJob)
  async stop({ jobId }: InputOf<typeof stopJob>): Promise<JobState> {
    await this.launcher.state(jobId);
    await this.queue.stop(jobId);
    return this.stateOf(jobId);
  }

  @Handles(readJobOutput)
  async output(request: InputOf<typeof readJobOutput>): Promise<OutputOf<typeof readJobOutput>> {
    const { jobId, after = { stdout: 0, stderr: 0 }, tailLines } = request;
    const state = await this.withLogs(jobId);
    const [out, err] = await Promise.all([this.files.log(jobId, 'stdout'), this.files.log(jobId, 'stderr')]);
    const room = this.capped(request.maxBytes);
    // Each stream has half of the room, and what the other does not need.
    const errRoom = Math.max(room / 2, room - 2 * (out.size - after.stdout));
    const stderr = await excerpt(err, after.stderr, Math.min(errRoom, room, MAX_EXCERPT_BYTES), tailLines);
    const outRoom = Math.min(room - jsonBytes(stderr.text), MAX_EXCERPT_BYTES);
    const stdout = await excerpt(out, after.stdout, outRoom, tailLines);
    const ports = await this.portsOf(jobId, `${stdout.text}\n${stderr.text}`, request.after === undefined);
    // A trace names a script's file in every frame, by a long path that is of no use to the reader.
    stderr.text = stderr.text.replaceAll(`${this.files.scratchDir(jobId)}/script.`, 'script.');
    return { state, stdout, stderr, ports: unlessEmpty(ports) };
  }

  @Handles(readJobLog)
  async log(given: InputOf<typeof readJobLog>, { signal }: RunnerRequest): Promise<OutputOf<typeof readJobLog>> {
    const request = { ...given, maxBytes: this.capped(given.maxBytes) };
    await this.withLogs(request.jobId);
    const log = await this.files.log(request.jobId, request.stream);
    const page = await (request.pattern ? searchLog(log, request.pattern, request, signal) : readPage(log, request));
    return { ...page, totalLines: await log.totalLines(), droppedBytes: log.droppedBytes };
  }

  /** A reader who follows a job hears of a port when the output names it, and not with every look. */
  private async portsOf(jobId: string, output: string, isFirstLook: boolean): Promise<number[]> {
    const order = this.queue.orderOf(jobId);
    if (!order || order.proof || order.stage || !(isFirstLook || /\d\d/.test(output))) return [];
    const [servers, leader] = [await serversIn(order.project.root), this.queue.leaderOf(jobId)];
    const ports = servers?.flatMap(({ leaders, ports }) => (leaders.includes(leader) ? ports : [])) ?? portsIn(output);
    const isNews = (port: number): boolean => isFirstLook || output.includes(String(port));
    return [...new Set(ports)]
      .filter(isNews)
      .sort((a, b) => a - b)
      .slice(0, MAX_PORTS);
  }

  private capped(maxBytes: number): number {
    return Math.min(maxBytes, this.config.settings.policy.max_output_bytes);
  }

  private async withLogs(jobId: string): Promise<JobState> {
    await this.launcher.state(jobId);
    if (!existsSync(logsOf(this.files.dir(jobId)))) throw unknownJob();
    return this.stateOf(jobId);
  }

  private stateOf(jobId: string): JobState {
    const state = this.queue.state(jobId);
    if (!state) throw unknownJob();
    return state;
  }
}
