// The sandbox's keeper imports this file by itself, so it may import nothing but Node.
import { once } from 'node:events';
import * as http from 'node:http';
import * as https from 'node:https';
import { BlockList, type Socket, isIP } from 'node:net';
import { urlToHttpOptions } from 'node:url';

/** Whether an entry of `NO_PROXY` covers a host: `*`, a domain, an address or a range, each with or without a port. */
export function bypassesProxy(entries: readonly string[], host: string, port?: number): boolean {
  const plain = (name: string): string => name.toLowerCase().replace(/^\*?\.|\.$|[[\]]/g, '');
  const target = plain(host);
  return entries.some((entry) => {
    const [, named = entry, onlyPort] = /^(\[.*\]|[^:]*):(\d+)$/.exec(entry) ?? [];
    if (onlyPort && port && Number(onlyPort) !== port) return false;
    const name = plain(named);
    return name === '*' || (isIP(target) ? isInRange(target, name) : `.${target}`.endsWith(`.${name}`));
  });
}

/** `range` is an address, or one with a prefix length. Nothing is in a range that is malformed. */
export function isInRange(address: string, range: string): boolean {
  const familyOf = (ip: string): 'ipv4' | 'ipv6' => (isIP(ip) === 6 ? 'ipv6' : 'ipv4');
  const [, base = '', length] = /^([^/]+)(?:\/(\d+))?$/.exec(range) ?? [];
  const bits = familyOf(base) === 'ipv6' ? 128 : 32;
  if (!isIP(base) || Number(length) > bits) return false;
  const list = new BlockList();
  list.addSubnet(base, Number(length ?? bits), familyOf(base));
  return list.check(address, familyOf(address));
}

/** The `Proxy-Authorization` for the credentials in a proxy's address. */
export function proxyAuthorization(proxy: URL): string | undefined {
  const { auth } = urlToHttpOptions(proxy);
  return auth ? `Basic ${Buffer.from(auth).toString('base64')}` : undefined;
}

/** Starts a request to a proxy. */
export function askProxy(proxy: URL, options: https.RequestOptions): http.ClientRequest {
  const { hostname, port } = urlToHttpOptions(proxy);
  // Node would check the proxy's certificate against the `Host` header, which names the far end.
  const servername = isIP(hostname ?? '') ? '' : (hostname ?? '');
  const request = (proxy.protocol === 'https:' ? https : http).request({ ...options, hostname, port, servername });
  const authorization = proxyAuthorization(proxy);
  if (authorization) request.setHeader('proxy-authorization', authorization);
  return request;
}

/** A connection to a host through a proxy's CONNECT. */
export async function tunnel(proxy: URL, host: string, port: number, options: https.RequestOptions): Promise<Socket> {
  const path = `${isIP(host) === 6 ? `[${host}]` : host}:${port}`;
  const request = askProxy(proxy, { ...options, agent: false, method: 'CONNECT', path, headers: { host: path } });
  request.setHeader('connection', 'keep-alive').end();
  const [{ statusCode }, socket, head] = (await once(request, 'connect')) as [http.IncomingMessage, Socket, Buffer];
  if (statusCode !== 200) {
    socket.destroy();
    throw new Error(`it answered ${String(statusCode)}`);
  }
  socket.unshift(head);
  return socket;
}
