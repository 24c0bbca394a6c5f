import { type Command, describeCommand, startJob } from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import type { ProjectCall } from '@farhand/tooling';
import { Injectable } from '@nestjs/common';
import { type CommandResult, CommandResults } from './command-results.js';
import type { Job, Purpose } from './job.entity.js';
import { Jobs } from './jobs.js';

const DEFAULT_TIMEOUT_SECS = 60;
/** A command that is started in order to go on in the background is not expected to end within a minute. */
const BACKGROUND_TIMEOUT_SECS = 3600;

interface Options {
  cwd?: string;
  timeout_secs?: number;
  purpose?: Purpose;
  stdin?: string;
  interactive?: boolean;
}

/** What the four run tools share. */
@Injectable()
export class FreeFormCommands {
  constructor(
    private readonly jobs: Jobs,
    private readonly results: CommandResults,
    private readonly hub: RunnerHub,
  ) {}

  /** Answers when the command ends, or with the job if it outlives the grace period. */
  async run(tool: string, command: Command, options: Options, call: ProjectCall): Promise<CommandResult> {
    const job = await this.start(tool, command, { timeout_secs: DEFAULT_TIMEOUT_SECS, ...options }, call);
    return this.results.of(await this.jobs.settle(job, call), call);
  }

  /** Answers with the job at once, unless it could not start. */
  async launch(tool: string, command: Command, options: Options, call: ProjectCall): Promise<CommandResult> {
    const job = await this.start(tool, command, { timeout_secs: BACKGROUND_TIMEOUT_SECS, ...options }, call);
    return job.failureKind === 'spawn_failed' ? this.results.of(job, call) : this.results.pending(job);
  }

  private start(
    tool: string,
    given: Command,
    options: Options & { timeout_secs: number },
    call: ProjectCall,
  ): Promise<Job> {
    const { defaultCwd, defaultShell } = call.session ?? {};
    const command = 'shell' in given ? { ...given, program: given.program ?? defaultShell ?? undefined } : given;
    const { cwd = defaultCwd ?? undefined, timeout_secs: timeoutSecs, purpose, stdin, interactive } = options;
    const description = { tool, summary: describeCommand(command), command: [command, cwd ?? '.', stdin], purpose };
    const request = { command, cwd, timeoutSecs, stdin, interactive, proof: purpose === 'validation' };
    return this.jobs.start(call, description, (jobId, owner) =>
      this.hub.call(call.project, startJob, { jobId, owner, ...request }, call.signal),
    );
  }
}
