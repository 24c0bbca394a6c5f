import { errorCode } from '@farhand/protocol';
import { ReadBuffer, serializeMessage } from '@modelcontextprotocol/sdk/shared/stdio.js';
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import type { JSONRPCMessage } from '@modelcontextprotocol/sdk/types.js';
import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { within } from '../../pacing/time-limits.js';
import { MASK, Masker } from '../../programs/masker.js';
import { type ProcessIdentity, endTree, identify } from '../../programs/process-tree.js';

const MAX_MESSAGE_MB = 8;
const STDERR_TAIL_BYTES = 2000;
/** For a plugin to leave by itself once its input has closed, and for its last output to arrive once it has. */
const GRACE_MS = 500;

export interface PluginLaunch {
  argv: string[];
  cwd: string;
  env: Record<string, string>;
  /** Masked in all that it says. */
  secrets: string[];
}

/**
 * A program that speaks JSON-RPC a line at a time. Unlike the SDK's own transport, it tells why the program ended,
 * and ends all that the program started: `npx` and `uvx` put the server a generation or two down.
 */
export class PluginProcess implements Transport {
  onmessage?: (message: JSONRPCMessage) => void;
  onclose?: () => void;
  /** Why it ended or is ending, in words that follow "It". */
  ending?: string;
  wroteStrayLines = false;
  /** Resolves once nothing of it is left. */
  readonly ended: Promise<void>;

  private readonly child: ChildProcessWithoutNullStreams;
  private readonly identity: Promise<ProcessIdentity | undefined>;
  private readonly lines = new ReadBuffer({ maxBufferSize: MAX_MESSAGE_MB * 1024 * 1024 });
  private readonly secrets: string[];
  private stderr = Buffer.alloc(0);

  constructor({ argv: [program = '', ...args], cwd, env, secrets }: PluginLaunch) {
    const child = (this.child = spawn(program, args, { cwd, env, detached: true }));
    this.identity = child.pid === undefined ? Promise.resolve(undefined) : identify(child.pid);
    this.secrets = secrets.toSorted((a, b) => b.length - a.length);
    const stderrMasker = new Masker(secrets);
    child.stdin.on('error', () => void this.close());
    child.stdout.on('data', (chunk: Buffer) => this.receive(chunk));
    child.stderr.on('data', (chunk: Buffer) => {
      this.stderr = Buffer.concat([this.stderr, stderrMasker.push(chunk)]).subarray(-STDERR_TAIL_BYTES);
    });
    this.ended = this.watch();
  }

  get stderrTail(): string {
    return this.stderr.toString().trim();
  }

  start(): Promise<void> {
    return Promise.resolve();
  }

  /** Does not wait for the write, so that a plugin which has stopped reading meets its time limit like any other. */
  send(message: JSONRPCMessage): Promise<void> {
    this.child.stdin.write(serializeMessage(message));
    return Promise.resolve();
  }

  async close(why?: string): Promise<void> {
    this.ending ??= why;
    this.child.stdin.end();
    await within(GRACE_MS, this.ended);
    await this.endAll();
    await this.ended;
  }

  private async watch(): Promise<void> {
    const drained = new Promise((resolve) => this.child.once('close', resolve));
    const why = await new Promise<string>((resolve) => {
      this.child.on('error', (error) => resolve(`could not be started (${errorCode(error) ?? error.name})`));
      this.child.once('exit', (code, signal) =>
        resolve(signal ? `was ended by ${signal}` : `exited with ${code ?? 0}`),
      );
    });
    this.ending ??= why;
    await this.endAll();
    await within(GRACE_MS, drained);
    for (const stream of [this.child.stdin, this.child.stdout, this.child.stderr]) stream.destroy();
    this.onclose?.();
  }

  private async endAll(): Promise<void> {
    const identity = await this.identity;
    if (identity) await endTree(identity);
  }

  private receive(chunk: Buffer): void {
    try {
      this.lines.append(chunk);
    } catch {
      void this.close(`sent a message of over ${MAX_MESSAGE_MB} MiB`);
      return;
    }
    for (;;) {
      try {
        const message = this.lines.readMessage();
        if (!message) return;
        this.onmessage?.(this.masked(message));
      } catch {
        // Many servers print a banner or a log line on stdout.
        this.wroteStrayLines = true;
      }
    }
  }

  private masked(message: JSONRPCMessage): JSONRPCMessage {
    const mask = (_: string, value: unknown): unknown =>
      typeof value === 'string' ? this.secrets.reduce((text, secret) => text.replaceAll(secret, MASK), value) : value;
    return JSON.parse(JSON.stringify(message, mask)) as JSONRPCMessage;
  }
}
