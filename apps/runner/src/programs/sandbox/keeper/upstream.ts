import { once } from 'node:events';
import * as http from 'node:http';
import * as https from 'node:https';
import type { Socket } from 'node:net';
import { urlToHttpOptions } from 'node:url';
import { hostEntry } from './host-rules.js';
import type { NetworkPolicy } from './messages.js';
import { machineNetwork } from './networks.js';

type Upstream = NetworkPolicy['upstream'];

/** The machine's own proxy for a host, if it has one. */
export function proxyFor(upstream: Upstream, scheme: 'http' | 'https', host: string): URL | undefined {
  const isExcepted = upstream.except.some((entry) => {
    const name = entry.replace(/^\*?\.|:\d+$/g, '');
    return entry === '*' || host === name || host.endsWith(`.${name}`);
  });
  const proxy = isExcepted ? undefined : upstream[scheme];
  return proxy === undefined ? undefined : new URL(proxy);
}

/** Starts a request to a proxy, with the credentials that its address holds. */
export function askProxy(proxy: URL, options: http.RequestOptions): http.ClientRequest {
  const { auth, hostname, port } = urlToHttpOptions(proxy);
  const request = (proxy.protocol === 'https:' ? https : http).request({ ...options, hostname, port });
  if (auth) request.setHeader('proxy-authorization', `Basic ${Buffer.from(auth).toString('base64')}`);
  return request;
}

/** A connection to a host as the machine would make it, or nothing if it cannot be had. */
export async function reach(upstream: Upstream, host: string, port: number): Promise<Socket | undefined> {
  const proxy = proxyFor(upstream, 'https', host);
  if (!proxy) return machineNetwork.connect(host, port);
  const path = `${hostEntry(host)}:${port}`;
  try {
    const request = askProxy(proxy, { method: 'CONNECT', path, headers: { host: path } }).end();
    const [{ statusCode }, socket, head] = (await once(request, 'connect')) as [http.IncomingMessage, Socket, Buffer];
    socket.unshift(head);
    return statusCode === 200 ? socket : void socket.destroy();
  } catch {
    return undefined;
  }
}
