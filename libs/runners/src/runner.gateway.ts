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
  failureFor,
  gatherWrites,
  parseMessage,
} from '@farhand/protocol';
import { Logger, type OnModuleDestroy } from '@nestjs/common';
import { type OnGatewayConnection, WebSocketGateway } from '@nestjs/websockets';
import { filter, merge, timer } from 'rxjs';
import type { WebSocket } from 'ws';
import { z } from 'zod';
import { RunnerArrivals } from './runner-arrivals.js';
import type { Link } from './runner-channel.js';
import { RunnerHub } from './runner-hub.js';
import { RunnerRelay } from './runner-relay.js';
import type { RunnerUpgrade } from './runner-socket.adapter.js';

export abstract class LinkOptions {
  abstract readonly heartbeatMs: number;
}

/** How soon a link is dropped once its token has expired. A revocation drops it at once. */
const RECHECK_MS = 60_000;
const MAX_BACKLOG_BYTES = 32 * 1024 * 1024;

/** Takes a runner's socket from its greeting to its end. */
@WebSocketGateway({ path: LINK_PATH })
export class RunnerGateway implements OnGatewayConnection<WebSocket>, OnModuleDestroy {
  private readonly logger = new Logger(RunnerGateway.name);
  private stopping = false;

  constructor(
    private readonly hub: RunnerHub,
    private readonly relay: RunnerRelay,
    private readonly arrivals: RunnerArrivals,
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
        socket.close(CLOSE_REFUSED, whatToUpgrade(data));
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
      this.admit(socket, upgrade, hello).catch((error: unknown) => {
        this.logger.warn(`Runner ${hello.clientId} could not be admitted: ${errorMessage(error)}`);
        socket.terminate();
      });
    });
  }

  onModuleDestroy(): void {
    this.stopping = true;
  }

  private async admit(socket: WebSocket, upgrade: RunnerUpgrade, hello: Hello): Promise<void> {
    const { ownerId } = upgrade.credential.principal;
    const connection = await this.arrivals.checkIn({ ownerId, clientId: hello.clientId, facts: hello.facts });
    const { key, epoch } = connection;
    if (socket.readyState !== socket.OPEN) return;
    const link: Link = {
      instanceId: hello.instanceId,
      startedAt: hello.startedAt,
      epoch,
      send: (message) => {
        socket.send(JSON.stringify(message));
        gatherWrites(upgrade.socket);
      },
      isBehind: () => socket.bufferedAmount > MAX_BACKLOG_BYTES,
      terminate: () => socket.terminate(),
    };

    const previous = this.hub.linkOf(key);
    const isOlderProcess =
      previous?.instanceId !== link.instanceId && hello.redial && (previous?.startedAt ?? 0) > link.startedAt;
    if (isOlderProcess || (previous && previous.epoch > epoch)) {
      if (previous?.instanceId === link.instanceId) socket.terminate();
      else link.send({ type: 'superseded' });
      return;
    }

    socket.on('message', (data: Buffer) => {
      const parsed = parseMessage(RunnerMessage, data);
      if (!parsed) this.logger.warn(`Runner ${hello.clientId} sent a malformed message.`);
      const message = parsed ?? failureFor(data);
      if (message && !this.relay.forward(key, link, message)) this.hub.receive(key, message);
    });
    socket.once('close', () => {
      this.hub.detach(key, link);
      this.relay.release(key, link, this.stopping);
      if (this.stopping) return;
      this.logger.log(`Runner ${hello.clientId} disconnected.`);
      this.arrivals.checkOut(connection).catch((error: unknown) => this.stopping || this.logger.error(error));
    });
    this.hub.attach(key, link);
    this.relay.hold(key, link);
    const warnings = await this.hub.catchUp(key);
    link.send({ type: 'ready', heartbeatMs: this.options.heartbeatMs, warnings });
    this.logger.log(`Runner ${hello.clientId} connected.`);
  }

  /** It also looks once now, for a revocation that came while the connection was being upgraded. */
  private watchCredential(socket: WebSocket, { headers, credential }: RunnerUpgrade): void {
    const revoked = this.revocations.owners.pipe(filter((ownerId) => ownerId === credential.principal.ownerId));
    const checks = merge(revoked, this.revocations.mayHaveMissed, timer(0, RECHECK_MS)).subscribe(() => {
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
    let unsent = 0;
    let bytesSeen = transport.bytesRead;
    const pulse = setInterval(() => {
      // Any byte counts, since a pong may be queued behind a large message on a slow line.
      missed = transport.bytesRead > bytesSeen ? 0 : missed + 1;
      bytesSeen = transport.bytesRead;
      // A runner that talks and does not read leaves our pings in the queue, with every request.
      if (Math.max(missed, unsent++) >= MISSED_HEARTBEATS) socket.terminate();
      else socket.ping(undefined, undefined, () => unsent--);
    }, this.options.heartbeatMs);
    socket.once('close', () => clearInterval(pulse));
  }
}

/** A close frame's reason holds 123 bytes. */
function whatToUpgrade(greeting: Buffer): string {
  const theirs = parseMessage(z.object({ protocol: z.int32() }), greeting)?.protocol ?? 0;
  if (theirs === PROTOCOL_VERSION)
    return `The runner's greeting is malformed. Run Farhand ${VERSION}, as the server does.`;
  const older = theirs > PROTOCOL_VERSION ? 'server' : 'runner';
  return `The runner speaks protocol ${theirs}, and the server (Farhand ${VERSION}) speaks ${PROTOCOL_VERSION}. Upgrade the ${older}.`;
}
