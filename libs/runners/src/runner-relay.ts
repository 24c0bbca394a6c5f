import { Bus, defineTopic } from '@farhand/cluster';
import type { RunnerMessage, ServerMessage } from '@farhand/protocol';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import type { Link } from './runner-channel.js';
import { RunnerHub } from './runner-hub.js';

type Held = Pick<Link, 'instanceId' | 'startedAt' | 'epoch'> & { runnerKey: string };
type Fence = Pick<Held, 'runnerKey' | 'epoch'>;
/** `isMoving`: it is the replica that stops, and not the runner. */
type Release = Fence & { isMoving?: boolean };

const ASK = defineTopic<null>('runners.ask');
const HELD = defineTopic<Held[]>('runners.held');
const RELEASED = defineTopic<Release>('runners.released');
const TO_RUNNER = defineTopic<Fence & { message: ServerMessage | 'terminate' }>('runners.to');
const FROM_RUNNER = defineTopic<{ runnerKey: string; message: RunnerMessage }>('runners.from');

/**
 * Makes a runner whose socket another replica holds look like one more link, so that requests survive its moving as
 * they survive any reconnection. Each connection has an epoch from the database, and only the highest gets work.
 */
@Injectable()
export class RunnerRelay implements OnModuleInit {
  /** By replica, then by runner key. */
  private readonly remote = new Map<string, Map<string, Link>>();
  /** For each socket held here: who asked each request that it has yet to answer. */
  private readonly askers = new WeakMap<Link, Map<string, string>>();

  constructor(
    private readonly bus: Bus,
    private readonly hub: RunnerHub,
  ) {}

  onModuleInit(): void {
    const { bus } = this;
    bus.peerJoined.subscribe((replica) => void bus.send(replica, ASK, null));
    bus.peerLost.subscribe((replica) => {
      for (const [runnerKey, link] of this.remote.get(replica) ?? [])
        this.hub.detach(runnerKey, link, { isMoving: bus.isUp });
      this.remote.delete(replica);
    });
    bus.on(ASK).subscribe(
      ({ from }) =>
        void bus.send(
          from,
          HELD,
          this.hub.heldHere().map(([key, link]) => describe(key, link)),
        ),
    );
    bus.on(HELD).subscribe(({ from, payload }) => {
      if (from !== bus.replicaId) for (const held of payload) this.attach(from, held);
    });
    bus.on(RELEASED).subscribe(({ from, payload }) => this.detach(from, payload));
    bus.on(TO_RUNNER).subscribe(({ from, payload: { message, ...fence } }) => this.pass(from, fence, message));
    bus.on(FROM_RUNNER).subscribe(({ payload: { runnerKey, message } }) => this.hub.receive(runnerKey, message));
  }

  hold(runnerKey: string, link: Link): void {
    this.bus.publish(HELD, [describe(runnerKey, link)]);
  }

  release(runnerKey: string, { epoch }: Link, isMoving: boolean): void {
    this.bus.publish(RELEASED, { runnerKey, epoch, isMoving });
  }

  /** True if the message answers another replica's request, and has been sent on. */
  forward(runnerKey: string, link: Link, message: RunnerMessage): boolean {
    if (message.type === 'event') return false;
    const asker = this.askers.get(link)?.get(message.id);
    if (asker === undefined) return false;
    this.askers.get(link)?.delete(message.id);
    void this.bus.send(asker, FROM_RUNNER, { runnerKey, message });
    return true;
  }

  private attach(replica: string, { runnerKey, ...identity }: Held): void {
    const previous = this.hub.linkOf(runnerKey);
    if (previous && previous.epoch >= identity.epoch) return;
    const send = (message: ServerMessage | 'terminate'): void =>
      void this.bus.send(replica, TO_RUNNER, { runnerKey, epoch: identity.epoch, message });
    const link: Link = { ...identity, isRemote: true, send, terminate: () => send('terminate') };
    const links = this.remote.get(replica) ?? new Map<string, Link>();
    const earlier = links.get(runnerKey);
    this.remote.set(replica, links.set(runnerKey, link));
    this.hub.attach(runnerKey, link);
    if (earlier) this.hub.detach(runnerKey, earlier);
  }

  private detach(replica: string, { runnerKey, epoch, isMoving }: Release): void {
    const link = this.remote.get(replica)?.get(runnerKey);
    if (link?.epoch !== epoch) return;
    this.remote.get(replica)?.delete(runnerKey);
    this.hub.detach(runnerKey, link, { isMoving });
  }

  private pass(asker: string, fence: Fence, message: ServerMessage | 'terminate'): void {
    const link = this.hub.linkOf(fence.runnerKey);
    if (!link || link.isRemote || link.epoch !== fence.epoch) void this.bus.send(asker, RELEASED, fence);
    else if (message === 'terminate') link.terminate();
    else {
      const askers = this.askers.get(link) ?? new Map<string, string>();
      if (message.type === 'request') this.askers.set(link, askers.set(message.id, asker));
      link.send(message);
    }
  }
}

function describe(runnerKey: string, { instanceId, startedAt, epoch }: Link): Held {
  return { runnerKey, instanceId, startedAt, epoch };
}
