import { DomainError, connectionFailure, errorMessage, newId } from '@farhand/protocol';
import { type Msg, type NatsConnection, connect, headers } from '@nats-io/transport-node';
import { Logger, type OnApplicationBootstrap, type OnApplicationShutdown } from '@nestjs/common';
import { setTimeout as sleep } from 'node:timers/promises';
import { Bus, type Topic } from './bus.js';

const EVERYONE = 'farhand.all';
const subjectOf = (replicaId: string): string => `farhand.replica.${replicaId}`;

const BEAT_MS = 1000;
const SILENCE_MS = 5000;
/** For the others to answer a newcomer, before it takes calls that need their runners. */
const INTRODUCTION_MS = 300;
/** NATS counts headers against its payload limit. */
const HEADER_BYTES = 256;

interface Envelope {
  from: string;
  /** Rises whenever the sender may have missed or lost a message. */
  generation: number;
  topic: string;
  payload?: unknown;
}

/** The bus between replicas. Each says every second that it is alive, and one that falls silent is lost. */
export class NatsBus extends Bus implements OnApplicationBootstrap, OnApplicationShutdown {
  override readonly isShared = true;
  private readonly logger = new Logger('NATS');
  /** The parts so far of each large message, by its id. */
  private readonly partial = new Map<string, { parts: Uint8Array[]; startedAt: number }>();
  private generation = 0;
  private beats?: NodeJS.Timeout;

  private constructor(private readonly nats: NatsConnection) {
    super();
  }

  static async connect(urls: string): Promise<NatsBus> {
    const servers = urls.split(',').map((url) => new URL(url.trim()));
    const [user, pass] = [servers[0]?.username, servers[0]?.password].map((part) =>
      part ? decodeURIComponent(part) : undefined,
    );
    try {
      const nats = await connect({
        servers: servers.map(({ host }) => host),
        ...(pass ? { user, pass } : { token: user }),
        ...(servers[0]?.protocol === 'tls:' && { tls: {} }),
        ...{ name: 'farhand', noEcho: true, timeout: SILENCE_MS, pingInterval: 2000, maxPingOut: 2 },
        ...{ maxReconnectAttempts: -1, reconnectTimeWait: 500, ignoreAuthErrorAbort: true },
      });
      return new NatsBus(nats);
    } catch (error) {
      const cause = `Cannot connect to FARHAND_NATS_URL (${errorMessage(error)}).`;
      const { next = 'Check the address and that NATS is running.' } = connectionFailure(error);
      throw new DomainError('service_unavailable', cause, next);
    }
  }

  /** Only now has every module subscribed. */
  async onApplicationBootstrap(): Promise<void> {
    for (const subject of [EVERYONE, subjectOf(this.replicaId)])
      this.nats.subscribe(subject, {
        callback: (error, message) => (error ? this.logger.error(error) : this.receive(message)),
      });
    void this.followStatus();
    this.beats = setInterval(() => this.beat(), BEAT_MS);
    this.broadcast('beat');
    await sleep(INTRODUCTION_MS);
  }

  async onApplicationShutdown(): Promise<void> {
    clearInterval(this.beats);
    this.broadcast('farewell');
    if (this.connected) await Promise.race([this.nats.flush().catch(() => undefined), sleep(1000)]);
    this.connected = false;
    await this.nats.close();
  }

  override publish<Payload>(topic: Topic<Payload>, payload: Payload): void {
    this.broadcast(topic.name, payload);
    super.publish(topic, payload);
  }

  /** In parts that fit NATS's limit. The last is a request, so its reply vouches for them all. */
  override async send<Payload>(replicaId: string, { name }: Topic<Payload>, payload: Payload): Promise<boolean> {
    if (!this.connected) return false;
    const [subject, bytes, id] = [subjectOf(replicaId), this.encode(name, payload), newId('')];
    const size = (this.nats.info?.max_payload ?? 2 ** 20) - HEADER_BYTES;
    const options = { headers: headers() };
    options.headers.set('message', id);
    options.headers.set('bytes', String(bytes.length));
    try {
      let at = 0;
      for (; at + size < bytes.length; at += size) this.nats.publish(subject, bytes.subarray(at, at + size), options);
      await this.nats.request(subject, bytes.subarray(at), { ...options, timeout: SILENCE_MS });
      return true;
    } catch {
      // If it is alive after all, each side starts afresh with the other at its next beat.
      this.generation++;
      this.lose(replicaId);
      return false;
    }
  }

  private receive(message: Msg): void {
    const id = message.headers?.get('message') ?? '';
    const { parts, startedAt } = this.partial.get(id) ?? { parts: [], startedAt: Date.now() };
    parts.push(message.data);
    if (id && !message.reply) {
      this.partial.set(id, { parts, startedAt });
      return;
    }
    this.partial.delete(id);
    const bytes = Buffer.concat(parts);
    if (id && bytes.length !== Number(message.headers?.get('bytes'))) return;
    if (id) message.respond();
    try {
      this.hear(JSON.parse(bytes.toString()) as Envelope);
    } catch (error) {
      this.logger.warn(`Ignored a message on ${message.subject}: ${errorMessage(error)}`);
    }
  }

  private hear({ from, generation, topic, payload }: Envelope): void {
    if (topic === 'farewell') {
      this.lose(from);
      return;
    }
    const isKnown = this.peers.get(from)?.generation === generation;
    if (!isKnown) this.lose(from);
    this.peers.set(from, { generation, heardAt: Date.now() });
    if (!isKnown) this.peerJoined.next(from);
    this.deliver(topic, { from, payload });
  }

  private beat(): void {
    this.broadcast('beat');
    const longAgo = Date.now() - SILENCE_MS;
    for (const [id, { heardAt }] of this.peers) if (heardAt < longAgo) this.lose(id);
    for (const [id, { startedAt }] of this.partial) if (startedAt < longAgo) this.partial.delete(id);
  }

  private lose(replicaId: string): void {
    if (this.peers.delete(replicaId)) this.peerLost.next(replicaId);
  }

  private async followStatus(): Promise<void> {
    for await (const { type } of this.nats.status()) {
      if (type === 'disconnect') {
        this.logger.warn('The connection is lost. Trying again.');
        this.connected = false;
        for (const id of this.peers.keys()) this.lose(id);
      } else if (type === 'reconnect') {
        this.logger.log('Connected again.');
        this.connected = true;
        this.generation++;
        this.broadcast('beat');
      }
    }
  }

  private broadcast(topic: string, payload?: unknown): void {
    if (this.connected && !this.nats.isClosed()) this.nats.publish(EVERYONE, this.encode(topic, payload));
  }

  private encode(topic: string, payload: unknown): Buffer {
    return Buffer.from(
      JSON.stringify({ from: this.replicaId, generation: this.generation, topic, payload } satisfies Envelope),
    );
  }
}
