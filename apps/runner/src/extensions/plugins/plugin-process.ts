import { errorCode } from '@farhand/protocol';
import { ReadBuffer, serializeMessage } from '@modelcontextprotocol/sdk/shared/stdio.js';
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import type { JSONRPCMessage } from '@modelcontextprotocol/sdk/types.js';
import { MaskedTail } from '../../masking/masked-tail.js';
import { Masks } from '../../masking/masks.js';
import { within } from '../../pacing/time-limits.js';
import type { Outcome, Program, RunningProgram } from '../../programs/program.js';

const MAX_MESSAGE_MB = 8;
/** A plugin gets this long to leave once its input has closed, and its last output as long again to arrive. */
const GRACE_MS = 500;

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

  private readonly child: RunningProgram;
  private readonly lines = new ReadBuffer({ maxBufferSize: MAX_MESSAGE_MB * 1024 * 1024 });
  private readonly masks: Masks;
  private readonly stderr: MaskedTail;

  constructor(program: Program) {
    const child = (this.child = program.start());
    this.masks = new Masks(program.secrets);
    this.stderr = new MaskedTail(child.stderr, this.masks);
    child.stdin.on('error', () => void this.close());
    child.stdout.on('data', (chunk: Buffer) => this.receive(chunk));
    this.ended = this.watch();
  }

  get stderrTail(): string {
    return this.stderr.text;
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
    await this.child.end();
    await this.ended;
  }

  private async watch(): Promise<void> {
    const outcome = await this.child.exited;
    this.ending ??= describe(outcome);
    await this.child.end();
    await within(GRACE_MS, this.child.drained);
    for (const stream of [this.child.stdin, this.child.stdout, this.child.stderr]) stream.destroy();
    this.onclose?.();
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
    const mask = (_: string, value: unknown): unknown => (typeof value === 'string' ? this.masks.apply(value) : value);
    return JSON.parse(JSON.stringify(message, mask)) as JSONRPCMessage;
  }
}

function describe(outcome: Outcome): string {
  if ('startError' in outcome)
    return `could not be started (${errorCode(outcome.startError) ?? outcome.startError.name})`;
  return outcome.signal ? `was ended by ${outcome.signal}` : `exited with ${outcome.code ?? 0}`;
}
