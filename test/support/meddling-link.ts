import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { WebSocket, WebSocketServer } from 'ws';

/** A WebSocket proxy on loopback between a runner and its server. Each of its hooks gives the frames to send for one. */
export async function meddlingLink(serverUrl: string) {
  const proxy = new WebSocketServer({ host: '127.0.0.1', port: 0 });
  await once(proxy, 'listening');
  const link = {
    url: `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`,
    toServer: (frame: string) => [frame],
    toRunner: (frame: string) => [frame],
    close: () => proxy.close(),
  };
  proxy.on('connection', (runner, { url, headers: { authorization } }) => {
    const server = new WebSocket(`${serverUrl.replace('http', 'ws')}${url}`, { headers: { authorization } });
    runner.pause();
    server.on('open', () => runner.resume());
    // Without the server's pings, an idle runner would take the link for dead.
    server.on('ping', () => runner.ping());
    for (const [from, to, hook] of [
      [runner, server, 'toServer'],
      [server, runner, 'toRunner'],
    ] as const) {
      from.on('message', (data) => {
        for (const frame of link[hook](String(data))) to.send(frame);
      });
      from.on('close', () => to.terminate());
      from.on('error', () => to.terminate());
    }
  });
  return link;
}
