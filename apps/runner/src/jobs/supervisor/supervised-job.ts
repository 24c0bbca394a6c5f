import type { LogStream } from '@farhand/protocol';
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync } from 'node:fs';
import type { Socket } from 'node:net';
import { constants } from 'node:os';
import { setImmediate as afterPoll, setTimeout as sleep } from 'node:timers/promises';
import { Masker } from '../../masking/masker.js';
import { Masks } from '../../masking/masks.js';
import { type ProcessIdentity, endTree, identify } from '../../programs/process-tree.js';
import { LogWriter, type Quota } from '../logs/log-writer.js';
import { TurnWriter } from '../logs/turns.js';
import { InputFeed } from './input-feed.js';
import type { Exit, Launch, Report } from './messages.js';
import { outputPipes } from './output-pipes.js';
import { claimOf, exitOf, logsOf, stdinOf } from './records.js';

const PRINT_NOTICE_MS = 200;
/** An interactive program that is silent for this long may be waiting for an answer. */
const PROMPT_PAUSE_MS = 100;
/** How long output may trail the exit, as it does from `> >(tee log)`. */
const DRAIN_MS = 250;

const SPAWN_PROBLEMS: Record<string, string> = {
  ENOENT: "was not found (is it on the runner's PATH?)",
  EACCES: 'is not executable',
  E2BIG: 'was given more arguments than the system allows',
};

const OUTPUT_LOST = "The runner's disk was full, so output is missing. Ask the user to free space.";

type Cause = NonNullable<Exit['cause']>;

/** One process from its spawn to the record of its exit. */
export class SupervisedJob {
  readonly ended: Promise<Exit>;
  private interrupt: (cause: Cause) => void = () => undefined;
  private readonly interrupted = new Promise<Cause>((resolve) => (this.interrupt = resolve));
  private connectInput: (feed: InputFeed) => void = () => undefined;
  private readonly input = new Promise<InputFeed>((resolve) => (this.connectInput = resolve));
  private printNotice?: NodeJS.Timeout;
  private turns?: TurnWriter;

  constructor(
    private readonly id: string,
    private readonly launch: Launch,
    private readonly report: (report: Report) => void,
  ) {
    this.ended = this.run()
      .catch((error: unknown): Exit => ({ endedAt: Date.now(), problem: this.explain(error) }))
      .then((exit) => {
        // The runner also hears of the exit by message.
        exitOf(launch.dir).tryToWrite(exit);
        return exit;
      });
  }

  stop(): void {
    this.interrupt('stopped');
  }

  feed(upTo: number, close: boolean): void {
    this.input
      .then((feed) => feed.advance(upTo, close))
      .then(
        () => this.report({ type: 'fed', id: this.id, upTo }),
        () => undefined,
      );
  }

  private async run(): Promise<Exit> {
    const { dir, maxLogBytes } = this.launch;
    const startedAt = Date.now();
    claimOf(dir).write({ startedAt });
    const { stdout, stderr } = await outputPipes(dir);
    const quota: Quota = { bytesLeft: maxLogBytes };
    const masks = new Masks(this.launch.secrets);
    const closeLogs = [
      this.record(stdout.reader, 'stdout', quota, masks),
      this.record(stderr.reader, 'stderr', quota, masks),
    ];
    const drained = Promise.all([stdout, stderr].map(({ reader }) => new Promise((done) => reader.on('close', done))));
    try {
      const child = this.spawn(stdout.writer, stderr.writer);
      const exited = once(child, 'exit') as Promise<[number | null, NodeJS.Signals | null]>;
      if (child.pid === undefined) await exited;
      if (child.stdin) this.connectInput(new InputFeed(stdinOf(dir), child.stdin));
      const leader = child.pid === undefined ? undefined : await identify(child.pid);
      claimOf(dir).tryToWrite({ startedAt, leader });
      this.report({ type: 'started', id: this.id, at: startedAt });

      const cause = await this.watch(leader, exited);
      const [code, signal] = await exited;
      const endedAt = Date.now();
      // One more poll after the pause empties the pipes, however late a busy machine ran the timer.
      const leftRunning = await Promise.race([drained.then(() => false), sleep(DRAIN_MS).then(() => afterPoll(true))]);
      const status = signal ? { code: 128 + constants.signals[signal], signal } : { code: code ?? undefined };
      return { endedAt, ...status, cause, leftRunning, problem: quota.metFullDisk && OUTPUT_LOST };
    } finally {
      for (const close of closeLogs) close();
    }
  }

  private spawn(stdout: number, stderr: number): ChildProcess {
    const { dir, argv, cwd, env, stdin } = this.launch;
    const [program = '', ...args] = argv;
    const descriptors = [stdout, stderr];
    try {
      const input = stdin === 'file' ? openSync(stdinOf(dir), 'r') : stdin === 'closed' ? 'ignore' : 'pipe';
      if (typeof input === 'number') descriptors.push(input);
      // A session of its own has no terminal for a prompt to open, and marks everything that the command starts.
      return spawn(program, args, { cwd, env, detached: true, stdio: [input, stdout, stderr] });
    } finally {
      for (const descriptor of descriptors) closeSync(descriptor);
    }
  }

  /** Waits for the exit, or brings it about and says why. */
  private async watch(leader: ProcessIdentity | undefined, exited: Promise<unknown>): Promise<Cause | undefined> {
    const timeout = setTimeout(() => this.interrupt('timed_out'), this.launch.timeoutMs);
    const cause = await Promise.race([exited.then(() => undefined), this.interrupted]);
    clearTimeout(timeout);
    if (cause && leader) await endTree(leader, { spareLeader: this.launch.sandboxed });
    return cause;
  }

  /** Returns the function that ends the log. What a background process prints after that is read and dropped. */
  private record(reader: Socket, stream: LogStream, quota: Quota, masks: Masks): () => void {
    const log = new LogWriter(logsOf(this.launch.dir), stream, quota);
    const turns = (this.turns ??= new TurnWriter(logsOf(this.launch.dir)));
    const masker = new Masker(masks);
    const write = (bytes: Buffer): void => {
      if (bytes.length === 0) return;
      turns.note(stream, bytes.length);
      log.write(bytes);
      this.printNotice ??= setTimeout(() => {
        this.printNotice = undefined;
        this.report({ type: 'printed', id: this.id });
      }, PRINT_NOTICE_MS);
    };
    const isInteractive = this.launch.stdin === 'interactive';
    const pause = isInteractive ? setTimeout(() => write(masker.release()), PROMPT_PAUSE_MS) : undefined;
    const take = (chunk: Buffer): void => {
      write(masker.push(chunk));
      pause?.refresh();
    };
    reader.on('data', take).on('error', () => reader.destroy());
    return () => {
      clearTimeout(pause);
      clearTimeout(this.printNotice);
      reader.off('data', take).resume();
      const rest = masker.end();
      if (rest.length > 0) turns.note(stream, rest.length);
      log.write(rest);
      log.close();
    };
  }

  private explain(error: unknown): string {
    const { code = 'an unknown error', syscall, path } = error as NodeJS.ErrnoException;
    if (code === 'ENOSPC') return "The runner's disk had no room to start the command.";
    const program = path ?? this.launch.argv[0] ?? '';
    const problem = syscall?.startsWith('spawn') ? SPAWN_PROBLEMS[code] : undefined;
    return problem ? `${program.slice(0, 200)} ${problem}.` : `The runner could not start the command (${code}).`;
  }
}
