import { readFileSync } from 'node:fs';
import type { ClientRequest, RequestOptions } from 'node:http';
import type { Socket } from 'node:net';
import { askProxy, bypassesProxy, tunnel } from '../../../../../../libs/protocol/src/network/proxy.js';
import type { NetworkPolicy } from './messages.js';
import { machineNetwork } from './networks.js';

type Upstream = NetworkPolicy['upstream'];

/** The machine's own proxy for a host, if it has one. */
export function proxyFor(upstream: Upstream, scheme: 'http' | 'https', host: string): URL | undefined {
  const proxy = bypassesProxy(upstream.except, host) ? undefined : upstream[scheme];
  return proxy === undefined ? undefined : new URL(proxy);
}

/** Hands a request in plain HTTP to the machine's proxy. */
export function askUpstream(upstream: Upstream, proxy: URL, options: RequestOptions): ClientRequest {
  return askProxy(proxy, { ...options, ca: authoritiesOf(upstream) });
}

/** A connection to a host as the machine would make it, or nothing if it cannot be had. */
export async function reach(upstream: Upstream, host: string, port: number): Promise<Socket | undefined> {
  const proxy = proxyFor(upstream, 'https', host);
  if (!proxy) return machineNetwork.connect(host, port);
  return tunnel(proxy, host, port, { ca: authoritiesOf(upstream) }).catch(() => undefined);
}

function authoritiesOf({ trusted }: Upstream): Buffer | undefined {
  return trusted === undefined ? undefined : readFileSync(trusted);
}
