import { type Command, describeCommand, startJob, startJobInTerminal } from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import type { ProjectCall } from '@farhand/tooling';
import { Injectable } from '@nestjs/common';
import { IN_TERMINAL } from './advice.js';
import { type CommandResult, CommandResults } from './command-results.js';
import { JobOutput, type OutputFields, type Reading } from './job-output.js';
import { JobWatch } from './job-watch.js';
import type { Job, Purpose } from './job.entity.js';
import { Jobs } from './jobs.js';

const DEFAULT_TIMEOUT_SECS = 60;
/** A command that is started in order to go on in the background is not expected to end within a minute. */
const BACKGROUND_TIMEOUT_SECS = 3600;
/** Only a command that looks as if it starts a server is given a moment to open its port. */
const STARTS_SERVER = /\b(?:dev|start|preview|(?:run)?serve|(?:run)?server|vite|flask|[gu]\w*corn|storybook)\b/;
const PORT_PATIENCE_MS = 4000;
const LOOK_MS = 250;
/** A screen that has stood still for this many looks is probably waiting for an answer. */
const STILL_LOOKS = 6;
const IN_BACKGROUND = { timeout_secs: BACKGROUND_TIMEOUT_SECS, isBackground: true };
const GLANCE = { tailLines: 5, maxBytes: 2000 };
const SCREEN = { tailLines: 41, maxBytes: 6000 };

interface Options {
  cwd?: string;
  timeout_secs?: number;
  purpose?: Purpose;
  stdin?: string;
  interactive?: boolean;
  tty?: boolean;
}

/** What the four run tools share. */
@Injectable()
export class FreeFormCommands {
  constructor(
    private readonly jobs: Jobs,
    private readonly results: CommandResults,
    private readonly output: JobOutput,
    private readonly watch: JobWatch,
    private readonly hub: RunnerHub,
  ) {}

  /** Answers when the command ends, or with the job if it outlives the grace period. */
  async run(tool: string, command: Command, options: Options, call: ProjectCall): Promise<CommandResult> {
    if (options.tty) return this.runInTerminal(tool, command, options, call);
    const job = await this.start(tool, command, { timeout_secs: DEFAULT_TIMEOUT_SECS, ...options }, call);
    return this.results.of(await this.jobs.settle(job, call), call);
  }

  /** Answers with the job at once, or with a server's once it listens, unless it could not start. */
  async launch(tool: string, command: Command, options: Options, call: ProjectCall): Promise<CommandResult> {
    const job = await this.start(tool, command, { ...IN_BACKGROUND, ...options }, call);
    if (job.failureKind === 'spawn_failed') return this.results.of(job, call);
    if (!options.interactive && STARTS_SERVER.test(describeCommand(command))) {
      const listens = ({ fields }: Reading): boolean => fields.listening !== undefined;
      const seen = await this.lookUntil(job, call, { ...GLANCE, ms: PORT_PATIENCE_MS }, listens);
      if (listens(seen)) return this.unending(seen.job, seen.fields);
    }
    return options.tty ? this.unending(job, { note: IN_TERMINAL }) : this.results.pending(job);
  }

  /** It may wait for a model's answers, so it has the time of a job in the background. */
  private async runInTerminal(
    tool: string,
    command: Command,
    options: Options,
    call: ProjectCall,
  ): Promise<CommandResult> {
    const started = await this.start(tool, command, { ...IN_BACKGROUND, ...options }, call);
    let [last, stillFor] = ['', 0];
    const isAtPrompt = ({ fields: { stdout_tail: text = '' } }: Reading): boolean => {
      [last, stillFor] = [text, text === last ? stillFor + 1 : 0];
      return stillFor >= STILL_LOOKS && /[^\n]$/.test(text);
    };
    const { job, fields } = await this.lookUntil(started, call, { ...SCREEN, ms: call.graceMs }, isAtPrompt);
    return job.isFinished ? this.results.of(job, call) : this.unending(job, { ...fields, note: IN_TERMINAL });
  }

  /** A continuation that waits for the end of a server or a prompt would mislead. */
  private unending(job: Job, fields: OutputFields): CommandResult {
    return { ...this.results.pending(job), continuation: undefined, ...fields };
  }

  /** Neither a port nor a silence is an event, so this looks a few times a second. */
  private async lookUntil(
    job: Job,
    call: ProjectCall,
    { ms, ...wanted }: typeof GLANCE & { ms: number },
    isEnough: (reading: Reading) => boolean,
  ): Promise<Reading> {
    const deadline = Math.min(Date.now() + ms, call.waitUntil);
    for (;;) {
      const reading = await this.output.read(await this.watch.end(job, call, LOOK_MS), call, wanted);
      if (reading.job.isFinished || !reading.end || Date.now() >= deadline || isEnough(reading)) return reading;
    }
  }

  private start(
    tool: string,
    given: Command,
    options: Options & { timeout_secs: number; isBackground?: boolean },
    call: ProjectCall,
  ): Promise<Job> {
    const { defaultCwd, defaultShell } = call.session ?? {};
    const command = 'shell' in given ? { ...given, program: given.program ?? defaultShell ?? undefined } : given;
    const { cwd = defaultCwd ?? undefined, timeout_secs: timeoutSecs, purpose, stdin, interactive } = options;
    const description = {
      tool,
      summary: describeCommand(command),
      command: [command, cwd ?? '.', stdin],
      purpose,
      isBackground: options.isBackground,
    };
    const request = { command, cwd, timeoutSecs, stdin, interactive, proof: purpose === 'validation' };
    return this.jobs.start(call, description, (jobId, owner) =>
      this.hub.call(
        call.project,
        options.tty ? startJobInTerminal : startJob,
        { jobId, owner, ...request },
        call.signal,
      ),
    );
  }
}
