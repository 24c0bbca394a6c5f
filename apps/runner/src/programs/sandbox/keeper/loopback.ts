import type { Server, Socket } from 'node:net';
import { type Listener, listenersOf, socketCount } from './listeners.js';
import { type Network, splice } from './networks.js';

/** One socket can close as another opens, which the count does not show. */
const TRUST_COUNT_MS = 2000;

const keyOf = ({ host, port }: Listener): string => `${host} ${port}`;

class Side {
  /** The ports on which the keeper answers here, for a server on the other side. */
  private readonly mirrors = new Map<string, Server>();
  /** What listens here of its own. */
  private servers: Listener[] = [];
  private count = '';
  private readAt = 0;

  constructor(private readonly network: Network) {}

  refresh(surely: boolean): void {
    const count = socketCount(this.network.pid);
    if (!surely && count === this.count && Date.now() < this.readAt + TRUST_COUNT_MS) return;
    this.servers = listenersOf(this.network.pid).filter((listener) => !this.mirrors.has(keyOf(listener)));
    [this.count, this.readAt] = [count, Date.now()];
  }

  async mirror(other: Side, isShared: (port: number) => boolean): Promise<void> {
    const taken = new Set(this.servers.map(({ port }) => port));
    const wanted = new Map(
      other.servers.filter(({ port }) => isShared(port) && !taken.has(port)).map((server) => [keyOf(server), server]),
    );
    for (const [key, server] of this.mirrors) {
      if (wanted.has(key)) continue;
      server.close();
      this.mirrors.delete(key);
    }
    const missing = [...wanted].filter(([key]) => !this.mirrors.has(key));
    const openings = missing.map(async ([key, { host, port }]) => {
      const passOn = (socket: Socket): void => splice(socket, other.network.connect(host, port));
      const server = await this.network.listen(host, port, passOn);
      if (server) this.mirrors.set(key, server);
    });
    await Promise.all(openings);
  }
}

/** Makes two networks seem to share their loopback: a TCP port that opens in one is opened in the other. */
export class SharedLoopback {
  private readonly machine: Side;
  private readonly sandbox: Side;

  constructor(machine: Network, sandbox: Network) {
    [this.machine, this.sandbox] = [new Side(machine), new Side(sandbox)];
  }

  /** One call at a time. With `surely`, a server that the machine has this moment is reachable afterwards. */
  async sync(isShared: (port: number) => boolean, { surely = false } = {}): Promise<void> {
    this.machine.refresh(surely);
    this.sandbox.refresh(false);
    await Promise.all([this.sandbox.mirror(this.machine, isShared), this.machine.mirror(this.sandbox, isShared)]);
  }
}
