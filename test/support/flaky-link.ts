import { once } from 'node:events';
import { type AddressInfo, type Socket, connect, createServer } from 'node:net';

/** A TCP proxy on loopback, to put between a runner and its server and then misbehave. */
export async function flakyLink(serverUrl: string) {
  const sockets = new Set<Socket>();
  const dropping = { toServer: false, toRunner: false };
  const relay = (from: Socket, to: Socket, direction: keyof typeof dropping) => {
    sockets.add(from);
    from.on('data', (bytes) => dropping[direction] || to.write(bytes));
    from.on('error', () => from.destroy());
    from.on('close', () => {
      sockets.delete(from);
      if (!dropping[direction]) to.destroy();
    });
  };
  const proxy = createServer((runner) => {
    const server = connect(Number(new URL(serverUrl).port), '127.0.0.1');
    relay(runner, server, 'toServer');
    relay(server, runner, 'toRunner');
  });
  await once(proxy.listen(0, '127.0.0.1').unref(), 'listening');
  return {
    url: `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`,
    /** Swallows traffic and tells neither end, as a sleeping laptop's network does. */
    drop: (directions: Partial<typeof dropping> = { toServer: true, toRunner: true }) =>
      Object.assign(dropping, directions),
    /** Resets every connection, and carries new ones again. */
    cut() {
      Object.assign(dropping, { toServer: false, toRunner: false });
      for (const socket of sockets) socket.destroy();
    },
  };
}
