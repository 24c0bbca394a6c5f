import {
  CLOSE_REFUSED,
  DomainError,
  clip,
  type Hello,
  LINK_PATH,
  MAX_MESSAGE_BYTES,
  MISSED_HEARTBEATS,
  PROTOCOL_VERSION,
  ServerMessage,
  VERSION,
  connectionFailure,
  failureFor,
  gatherWrites,
  newId,
  outboundOptions,
  parseMessage,
} from '@farhand/protocol';
import { Injectable, Logger } from '@nestjs/common';
import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import type { Socket } from 'node:net';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { WebSocket } from 'ws';
import { Confinement, describeConfinement } from '../config/confinement.js';
import { tokenOf } from '../config/load-config.js';
import { RunnerConfig } from '../config/runner-config.js';
import { backOffMs } from './back-off.js';
import { Dispatcher } from './dispatcher.js';
import { Outbox } from './outbox.js';

const HANDSHAKE_MS = 10_000;
const SILENCE_BEFORE_READY_MS = 60_000;
const DRAIN_MS = 5000;

/** Keeps the runner connected: dials, greets, carries messages, and dials again. */
@Injectable()
export class ServerLink {
  private readonly logger = new Logger('Runner');
  private readonly instanceId = newId('');
  private readonly startedAt = Date.now();
  private readonly stopping = new AbortController();
  private token: string;
  private socket?: WebSocket;
  private transport?: Socket;
  private everReady = false;
  private failures = 0;
  private fatal?: DomainError;

  constructor(
    private readonly config: RunnerConfig,
    private readonly confinement: Confinement,
    private readonly dispatcher: Dispatcher,
    outbox: Outbox,
  ) {
    this.token = config.token;
    outbox.messages.subscribe((message) => this.send(JSON.stringify(message)));
  }

  /** Resolves after `stop()`. Rejects when dialling again cannot help. */
  async run(onReady: () => void): Promise<void> {
    const { signal } = this.stopping;
    const stopped = (): boolean => signal.aborted;
    while (!stopped()) {
      await this.rereadKeyFile();
      if (stopped()) return;
      const reason = await this.connect(onReady);
      if (this.fatal) throw this.fatal;
      if (stopped()) return;
      const delay = backOffMs(this.failures++);
      this.logger.warn(`No link to ${this.config.settings.server_url}: ${reason} Dialling again in ${delay} ms.`);
      await sleep(delay, undefined, { signal }).catch(() => undefined);
    }
  }

  /** Lets what is under way answer, for a few seconds, and hangs up. */
  async stop(): Promise<void> {
    this.stopping.abort();
    const { socket } = this;
    await Promise.race([this.dispatcher.drained(), sleep(DRAIN_MS, undefined, { ref: false })]);
    if (socket?.readyState === WebSocket.OPEN) {
      // The answers are sent a tick after they are ready.
      await sleep(0);
      socket.close();
      await once(socket, 'close', { signal: AbortSignal.timeout(1000) }).catch(() => undefined);
    }
    socket?.terminate();
  }

  /** A rotated token then needs no restart. A file caught half written leaves the old one in use. */
  private async rereadKeyFile(): Promise<void> {
    const { settings, credentials } = this.config;
    this.token = await tokenOf(settings, this.token).catch(() => this.token);
    if (!credentials.includes(this.token)) credentials.push(this.token);
  }

  /** One connection. Resolves with the reason it ended. */
  private connect(onReady: () => void): Promise<string> {
    const url = this.config.settings.server_url.replace(/^http/, 'ws').replace(/\/(mcp\/?)?$/, '') + LINK_PATH;
    const headers = { authorization: `Bearer ${this.token}` };
    const socket = (this.socket = new WebSocket(url, {
      headers,
      handshakeTimeout: HANDSHAKE_MS,
      maxPayload: MAX_MESSAGE_BYTES,
      ...outboundOptions(new URL(url)),
    }));
    let transport: Socket | undefined;
    let reason: string | undefined;

    socket.on('upgrade', (response) => {
      transport = this.transport = response.socket;
    });
    socket.on('open', () => {
      transport?.setTimeout(SILENCE_BEFORE_READY_MS);
      transport?.on('timeout', () => socket.terminate());
      socket.send(JSON.stringify(this.hello()));
    });
    socket.on('unexpected-response', (_, response) => {
      void this.refusal(response).then((text) => {
        reason = text;
        socket.terminate();
      });
    });
    socket.on('error', (error) => {
      const { cause, next = '' } = connectionFailure(error);
      reason ??= `${cause}. ${next}`.trim();
    });
    socket.on('message', (data: Buffer) => {
      const message = parseMessage(ServerMessage, data);
      if (!message) {
        this.refuse(data);
        return;
      }
      if (message.type !== 'ready') {
        this.receive(message);
        return;
      }
      transport?.setTimeout(0);
      this.watchPulse(
        socket,
        () => transport?.bytesRead ?? 0,
        message.heartbeatMs,
        () => (reason = 'The server went silent.'),
      );
      this.logger.log(`Connected to ${this.config.settings.server_url} as ${this.config.settings.client_id}.`);
      for (const warning of message.warnings ?? []) this.logger.warn(warning);
      this.everReady = true;
      this.failures = 0;
      onReady();
    });
    return new Promise((resolve) => {
      socket.on('close', (code, explanation) => {
        if (code === CLOSE_REFUSED)
          this.fatal = new DomainError('agent_capability_unavailable', explanation.toString(), '');
        resolve(reason ?? 'The connection closed.');
      });
    });
  }

  private receive(message: Exclude<ServerMessage, { type: 'ready' }>): void {
    switch (message.type) {
      case 'request':
        void this.dispatcher.answer(message).then((frame) => this.send(frame));
        break;
      case 'cancel':
        this.dispatcher.cancel(message.id);
        break;
      case 'superseded':
        this.fatal = new DomainError(
          'permission_denied',
          `A newer runner has connected as ${this.config.settings.client_id}, so this one has stopped.`,
          'To run both, give each its own client id.',
        );
        void this.stop();
    }
  }

  private refuse(frame: Buffer): void {
    this.logger.warn('The server sent a malformed message.');
    const failure = failureFor(frame);
    if (failure) this.send(JSON.stringify(failure));
  }

  private send(frame: string): void {
    if (this.socket?.readyState !== WebSocket.OPEN) return;
    this.socket.send(frame);
    if (this.transport) gatherWrites(this.transport);
  }

  private watchPulse(socket: WebSocket, bytesRead: () => number, heartbeatMs: number, onSilence: () => void): void {
    let missed = 0;
    let bytesSeen = bytesRead();
    const pulse = setInterval(() => {
      missed = bytesRead() > bytesSeen ? 0 : missed + 1;
      bytesSeen = bytesRead();
      if (missed < MISSED_HEARTBEATS) return;
      onSilence();
      socket.terminate();
    }, heartbeatMs);
    socket.once('close', () => clearInterval(pulse));
  }

  /** A wrong key or address stops the start. Once they have worked, a refusal may be a proxy's passing fault. */
  private async refusal(response: IncomingMessage): Promise<string> {
    const status = response.statusCode ?? 0;
    const body = (await json(response).catch(() => null)) as { error?: unknown } | null;
    const detail =
      typeof body?.error === 'string' ? body.error : 'Check the address, and that any proxy passes WebSockets on.';
    const text = `The server answered ${status}. ${detail}`;
    if (!this.everReady && status < 500 && status !== 429) this.fatal = new DomainError('unauthorized', text, '');
    return text;
  }

  private hello(): Hello {
    const { client_id, display_name, policy } = this.config.settings;
    const sandboxed = Boolean(this.confinement.backend ?? this.confinement.refusal);
    return {
      type: 'hello',
      protocol: PROTOCOL_VERSION,
      clientId: client_id,
      instanceId: this.instanceId,
      startedAt: this.startedAt,
      redial: this.everReady,
      facts: {
        version: VERSION,
        platform: `${process.platform}-${process.arch}`,
        displayName: display_name,
        freeFormCommands: policy.allow_raw_shell,
        sandboxed,
        confinement: clip(describeConfinement(this.confinement, this.config.settings), 600),
        mayAsk: policy.allow_asking,
        network: !sandboxed || policy.network,
      },
    };
  }
}
