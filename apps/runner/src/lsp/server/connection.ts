import { errorMessage } from '@farhand/protocol';
import { PassThrough } from 'node:stream';
import type { MessageConnection } from 'vscode-jsonrpc/node';
import { MaskedTail } from '../../masking/masked-tail.js';
import { Masks } from '../../masking/masks.js';
import { untilAborted } from '../../pacing/time-limits.js';
import type { Program, RunningProgram } from '../../programs/program.js';
import type { HeardNotifications, ProgressStep, Requests, SentNotifications } from './messages.js';

type JsonRpc = typeof import('vscode-jsonrpc/node');

const LAST_WORDS_MS = 100;
const CANCELLED_OR_MODIFIED = [-32800, -32801, -32802];

/** The server is gone. The message says how it went. */
export class ServerEnded extends Error {}

/** The server answered a request with an error. */
export class ServerRefusal extends Error {
  constructor(
    readonly code: number,
    message: string,
  ) {
    super(message);
  }

  /** The server's view changed under the request, which may be sent again. */
  get isPassing(): boolean {
    return CANCELLED_OR_MODIFIED.includes(this.code);
  }
}

/** A server's process, and JSON-RPC over its standard streams. */
export class Connection {
  private readonly life = new AbortController();
  /** This fires with a `ServerEnded`. */
  readonly ended = this.life.signal;
  /** For all that the server says. */
  readonly masks: Masks;
  private readonly rpc: MessageConnection;
  private readonly child: RunningProgram;
  private stopped?: Promise<void>;

  static async open(program: Program): Promise<Connection> {
    return new Connection(await import('vscode-jsonrpc/node'), program);
  }

  private constructor(
    private readonly jsonRpc: JsonRpc,
    program: Program,
  ) {
    const child = (this.child = program.start());
    this.masks = new Masks(program.secrets);
    const stderr = new MaskedTail(child.stderr, this.masks);
    const end = (how: string): void => void this.stop(`${how} ${stderr.text.split('\n').slice(-3).join(' ')}`.trim());
    void child.exited.then((outcome) => {
      if ('startError' in outcome) end(`It could not start (${errorMessage(outcome.startError)}).`);
      else setTimeout(end, LAST_WORDS_MS, `It ended with ${outcome.signal ?? `code ${outcome.code}`}.`);
    });

    // Writes to a dead server must not fail by themselves: its exit explains more.
    const input = new PassThrough();
    input.pipe(child.stdin).on('error', () => input.resume());
    this.rpc = jsonRpc.createMessageConnection(child.stdout, input);
    this.rpc.onError(([error]) => end(`It does not speak the protocol (${error.message.split('\n')[0]}).`));
    this.rpc.onClose(() => setTimeout(end, 5 * LAST_WORDS_MS, 'It closed its output.').unref());
    this.rpc.listen();
  }

  async request<Method extends keyof Requests>(
    method: Method,
    params: Requests[Method][0],
    signal: AbortSignal,
  ): Promise<Requests[Method][1]> {
    const cancellation = new this.jsonRpc.CancellationTokenSource();
    const patience = AbortSignal.any([signal, this.ended]);
    try {
      patience.throwIfAborted();
      return await untilAborted(this.rpc.sendRequest(method, params, cancellation.token), patience);
    } catch (error) {
      if (error instanceof this.jsonRpc.ConnectionError) await untilAborted(new Promise(() => undefined), patience);
      this.ended.throwIfAborted();
      if (error instanceof this.jsonRpc.ResponseError) throw new ServerRefusal(error.code, error.message);
      cancellation.cancel();
      throw error;
    }
  }

  notify<Method extends keyof SentNotifications>(method: Method, params: SentNotifications[Method]): void {
    const send = async (): Promise<void> => this.rpc.sendNotification(method, params);
    // It fails only on a connection that has closed, which the next request reports.
    send().catch(() => undefined);
  }

  on<Method extends keyof HeardNotifications>(
    method: Method,
    hear: (params: HeardNotifications[Method]) => void,
  ): void {
    this.rpc.onNotification(method, hear);
  }

  onProgress(hear: (token: string | number, step: ProgressStep) => void): void {
    this.rpc.onUnhandledProgress(({ token, value }) => hear(token, value as ProgressStep));
  }

  answer(method: string, reply: (params: never) => unknown): void {
    this.rpc.onRequest(method, (params: unknown) => reply(params as never));
  }

  /** A server that only reads has nothing to save, so it is not asked to shut down first. */
  stop(reason: string): Promise<void> {
    this.life.abort(new ServerEnded(reason));
    this.rpc.dispose();
    return (this.stopped ??= this.child.end());
  }
}
