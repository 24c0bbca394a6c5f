import { Authenticator, Denials, Revocations } from '@farhand/identity';
import {
  CLOSE_REFUSED,
  DomainError,
  Hello,
  LINK_PATH,
  MISSED_HEARTBEATS,
  PROTOCOL_VERSION,
  RunnerMessage,
  VERSION,
  errorMessage,
  parseMessage,
} from '@farhand/protocol';
import type { Principal } from '@farhand/tooling';
import { Logger, type OnModuleDestroy } from '@nestjs/common';
import { type OnGatewayConnection, WebSocketGateway } from '@nestjs/websockets';
import { filter, merge, timer } from 'rxjs';
import type { WebSocket } from 'ws';
import type { Link } from './runner-channel.js';
import { RunnerDirectory } from './runner-directory.js';
import { RunnerHub } from './runner-hub.js';
import type { RunnerUpgrade } from './runner-socket.adapter.js';

export abstract class LinkOptions {
  abstract readonly heartbeatMs: number;
}

/** How soon a link is dropped once its token has expired. A revocation drops it at once. */
const RECHECK_MS = 60_000;

/** Takes a runner's socket from its greeting to its end. */
@WebSocketGateway({ path: LINK_PATH })
export class RunnerGateway implements OnGatewayConnection<WebSocket>, OnModuleDestroy {
  private readonly logger = new Logger(RunnerGateway.name);
  private stopping = false;

  constructor(
    private readonly hub: RunnerHub,
    private readonly directory: RunnerDirectory,
    private readonly authenticator: Authenticator,
    private readonly revocations: Revocations,
    private readonly denials: Denials,
    private readonly options: LinkOptions,
  ) {}

  handleConnection(socket: WebSocket, upgrade: RunnerUpgrade): void {
    const { principal, clientId } = upgrade.credential;
    this.watchPulse(socket, upgrade);
    this.watchCredential(socket, upgrade);
    socket.once('message', (data: Buffer) => {
      const hello = parseMessage(Hello, data);
      if (!hello) {
        socket.close(
          CLOSE_REFUSED,
          `The server is Farhand ${VERSION} (protocol ${PROTOCOL_VERSION}). Run the same version on the runner.`,
        );
        return;
      }
      if (clientId !== undefined && clientId !== hello.clientId) {
        const refusal = new DomainError(
          'permission_denied',
          `This token is for ${clientId}.`,
          'Use that as the client id.',
        );
        socket.close(CLOSE_REFUSED, refusal.explanation);
        void this.denials.record(refusal, `GET ${LINK_PATH}`, principal);
        return;
      }
      this.admit(socket, principal, hello).catch((error: unknown) => {
        this.logger.warn(`Runner ${hello.clientId} could not be admitted: ${errorMessage(error)}`);
        socket.terminate();
      });
    });
  }

  onModuleDestroy(): void {
    this.stopping = true;
  }

  private async admit(socket: WebSocket, owner: Principal, hello: Hello): Promise<void> {
    const key = await this.directory.checkIn(owner, hello);
    if (socket.readyState !== socket.OPEN) return;
    const link: Link = {
      instanceId: hello.instanceId,
      startedAt: hello.startedAt,
      send: (message) => socket.send(JSON.stringify(message)),
      terminate: () => socket.terminate(),
    };

    const previous = this.hub.linkOf(key);
    if (previous?.instanceId === link.instanceId) {
      previous.terminate();
    } else if (previous && hello.redial && previous.startedAt > link.startedAt) {
      link.send({ type: 'superseded' });
      return;
    } else {
      // The older instance hangs up itself, once it has answered what it was already asked.
      previous?.send({ type: 'superseded' });
    }

    socket.on('message', (data: Buffer) => {
      const message = parseMessage(RunnerMessage, data);
      if (message) this.hub.receive(key, message);
      else this.logger.warn(`Runner ${hello.clientId} sent a malformed message.`);
    });
    socket.once('close', () => {
      this.hub.detach(key, link);
      if (this.stopping) return;
      this.logger.log(`Runner ${hello.clientId} disconnected.`);
      this.directory.checkOut(key).catch((error: unknown) => this.logger.error(error));
    });
    await this.hub.attach(key, link);
    link.send({ type: 'ready', heartbeatMs: this.options.heartbeatMs });
    this.logger.log(`Runner ${hello.clientId} connected.`);
  }

  /** It also looks once now, for a revocation that came while the connection was being upgraded. */
  private watchCredential(socket: WebSocket, { headers, credential }: RunnerUpgrade): void {
    const revoked = this.revocations.pipe(filter((ownerId) => ownerId === credential.principal.ownerId));
    const checks = merge(revoked, timer(0, RECHECK_MS)).subscribe(() => {
      this.authenticator.authenticate(headers.authorization, 'runner').catch((error: unknown) => {
        if (error instanceof DomainError) socket.terminate();
        else if (!this.stopping) this.logger.error(error);
      });
    });
    socket.once('close', () => checks.unsubscribe());
  }

  /** Pings travel on the socket that carries the work, so a link that has silently died cannot look healthy. */
  private watchPulse(socket: WebSocket, { socket: transport }: RunnerUpgrade): void {
    let missed = 0;
    let bytesSeen = transport.bytesRead;
    const pulse = setInterval(() => {
      // Any byte counts, since a pong may be queued behind a large message on a slow line.
      missed = transport.bytesRead > bytesSeen ? 0 : missed + 1;
      bytesSeen = transport.bytesRead;
      if (missed >= MISSED_HEARTBEATS) socket.terminate();
      else socket.ping();
    }, this.options.heartbeatMs);
    socket.once('close', () => clearInterval(pulse));
  }
}
