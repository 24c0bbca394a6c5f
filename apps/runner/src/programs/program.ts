import { clip, errorMessage } from '@farhand/protocol';
import { execFile, spawn } from 'node:child_process';
import type { Readable, Writable } from 'node:stream';
import { promisify } from 'node:util';
import { type ProcessIdentity, endTree, identify } from './process-tree.js';

const PROBE_MS = 20_000;

/** A program as it is to be started. It holds secrets, so it is never stored. */
export class Program {
  constructor(
    /** If the program is confined, this begins with the sandbox's own. */
    readonly argv: string[],
    readonly cwd: string | undefined,
    readonly env: Record<string, string>,
    /** These must be masked in all that the program prints. */
    readonly secrets: string[],
  ) {}

  /** Starts it as the runner's child. A job must outlive the runner, so the supervisor starts that instead. */
  start(): RunningProgram {
    return new RunningProgram(this);
  }

  /** Runs it briefly for what it prints. The message of a failure is the program's own complaint, if it made one. */
  async probe(): Promise<string> {
    const { argv, cwd, env } = this;
    const [file = '', ...args] = argv;
    try {
      return (await promisify(execFile)(file, args, { cwd, env, timeout: PROBE_MS })).stdout.trim();
    } catch (error) {
      const complaint = (error as { stderr?: string }).stderr?.trim();
      throw new Error(clip(complaint?.length ? complaint : errorMessage(error), 300), { cause: error });
    }
  }
}

export type Outcome = { startError: Error } | { code: number | null; signal: NodeJS.Signals | null };

/** A program's process, in a session of its own, so that whatever it starts can be found and ended with it. */
export class RunningProgram {
  readonly stdin: Writable;
  readonly stdout: Readable;
  readonly stderr: Readable;
  /** Resolves when the first process has ended, or could not start. */
  readonly exited: Promise<Outcome>;
  /** Resolves when its output has closed too, which a descendant can delay. */
  readonly drained: Promise<unknown>;
  private readonly identity: Promise<ProcessIdentity | undefined>;

  constructor({ argv: [file = '', ...args], cwd, env }: Program) {
    const child = spawn(file, args, { cwd, env, detached: true });
    this.stdin = child.stdin;
    this.stdout = child.stdout;
    this.stderr = child.stderr;
    this.identity = child.pid === undefined ? Promise.resolve(undefined) : identify(child.pid);
    this.drained = new Promise((resolve) => child.once('close', resolve));
    this.exited = new Promise((resolve) => {
      child.on('error', (startError) => resolve({ startError }));
      child.once('exit', (code, signal) => resolve({ code, signal }));
    });
  }

  /** Ends the process and all that it started, even if the first has already gone. */
  async end(): Promise<void> {
    const identity = await this.identity;
    if (identity) await endTree(identity);
  }
}
