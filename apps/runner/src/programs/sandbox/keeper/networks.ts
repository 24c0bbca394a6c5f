import { type ChildProcess, spawn } from 'node:child_process';
import type { Socket as DatagramSocket } from 'node:dgram';
import { once } from 'node:events';
import { type Server, type Socket, connect, createServer } from 'node:net';
import { fileURLToPath } from 'node:url';
import type { Namespaces } from './namespaces.js';
import type { Order } from './relay.js';

const RELAY = fileURLToPath(new URL('relay.js', import.meta.url));

/** A network in which the keeper can make sockets. Each call gives nothing if the address is taken or refuses. */
export interface Network {
  /** A process whose `/proc/PID/net` describes it. */
  readonly pid: number;
  listen(host: string, port: number, accept: (socket: Socket) => void): Promise<Server | undefined>;
  connect(host: string, port: number): Promise<Socket | undefined>;
}

export const machineNetwork: Network = {
  pid: process.pid,
  listen(host, port, accept) {
    const server = createServer({ allowHalfOpen: true }, accept).listen(port, host);
    return once(server, 'listening').then(
      () => server,
      () => undefined,
    );
  },
  connect(host, port) {
    const socket = connect({ host, port, allowHalfOpen: true });
    return once(socket, 'connect').then(
      () => socket,
      () => undefined,
    );
  },
};

export class SandboxNetwork implements Network {
  readonly pid: number;
  readonly ended: Promise<unknown>;
  private readonly relay: ChildProcess;
  private readonly waiting = new Map<number, (handle: unknown) => void>();
  private orders = 0;

  constructor(namespaces: Namespaces) {
    const [file, ...args] = [...namespaces.enter(namespaces.init, '--net'), process.execPath, RELAY];
    this.pid = namespaces.init.pid;
    this.relay = spawn(file, args, { env: {}, stdio: ['ignore', 'ignore', 'ignore', 'ipc'] });
    this.ended = once(this.relay, 'exit');
    this.relay.on('message', ({ id }: Pick<Order, 'id'>, handle) => {
      this.waiting.get(id)?.(handle);
      this.waiting.delete(id);
    });
  }

  async listen(host: string, port: number, accept: (socket: Socket) => void): Promise<Server | undefined> {
    const server = await this.order<Server>('listen', host, port);
    return server?.on('connection', (socket) => accept(Object.assign(socket, { allowHalfOpen: true })));
  }

  async connect(host: string, port: number): Promise<Socket | undefined> {
    const socket = await this.order<Socket>('connect', host, port);
    return socket && Object.assign(socket, { allowHalfOpen: true });
  }

  bind(host: string, port: number): Promise<DatagramSocket | undefined> {
    return this.order('bind', host, port);
  }

  private order<Handle>(verb: Order['verb'], host: string, port: number): Promise<Handle | undefined> {
    const order: Order = { id: ++this.orders, verb, host, port };
    this.relay.send(order);
    return new Promise((resolve) => this.waiting.set(order.id, resolve as (handle: unknown) => void));
  }
}

/** Joins a connection to the one that `onward` gives, or resets it if that gives none. */
export function splice(near: Socket, onward: Promise<Socket | undefined>): void {
  near.on('error', () => near.destroy());
  void onward.then((far) => {
    if (far && !near.destroyed) {
      pour(near, far);
      pour(far, near);
    } else for (const socket of [near, far]) socket?.destroy();
  });
}

function pour(from: Socket, to: Socket): void {
  from.setNoDelay().on('error', () => from.destroy());
  // What is still to be written must not be lost to a clean end.
  from.on('close', () => (from.readableEnded ? to.destroySoon() : to.destroy()));
  from.pipe(to);
}
