// The relay: the keeper's one process in the sandbox's network. A socket stays in the network where it was made, so
// the relay only makes sockets, and hands each to the keeper.
import type { SendHandle } from 'node:child_process';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';

export interface Order {
  id: number;
  verb: 'listen' | 'connect' | 'bind';
  host: string;
  port: number;
}

async function make({ verb, host, port }: Order): Promise<[SendHandle, () => void]> {
  if (verb === 'connect') {
    // It is paused, or what a server says first would be read here and lost.
    const socket = connect({ host, port, allowHalfOpen: true }).pause();
    await once(socket, 'connect');
    return [socket, () => undefined];
  }
  const listener = verb === 'listen' ? createServer().listen(port, host) : createSocket('udp4').bind(port, host);
  await once(listener, 'listening');
  return [listener, () => listener.close()];
}

process.on('message', (order: Order) => {
  make(order).then(
    ([handle, close]) => process.send?.({ id: order.id }, handle, {}, close),
    () => process.send?.({ id: order.id }),
  );
});
process.on('disconnect', () => process.exit());
