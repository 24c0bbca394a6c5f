import { VERSION, isInRange, outboundOptions } from '@farhand/protocol';
import ipaddr from 'ipaddr.js';
import type { LookupAddress } from 'node:dns';
import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { get } from 'node:https';
import type { LookupFunction } from 'node:net';
import { Readable } from 'node:stream';

type Fetch = (url: string | URL | Request, options?: RequestInit) => Promise<Response>;

/**
 * A GET for addresses that a stranger chose. oidc-provider's own guard looks at the peer once connected, which may be
 * a proxy. This one checks the resolved addresses first, and connects to those, through a proxy too. It follows no redirect.
 */
export function fetchPublic(alsoAllowed: readonly string[]): Fetch {
  const headers = { accept: 'application/json', 'user-agent': `farhand/${VERSION}` };
  return async (target, options) => {
    const url = new URL(target instanceof Request ? target.url : target);
    const signal = options?.signal ?? undefined;
    const addresses = await resolve(url.hostname.replace(/[[\]]/g, ''), signal);
    const closed = addresses.find(({ address }) => !isPublic(address, alsoAllowed));
    if (closed) throw new Error(`${closed.address} is neither public nor in FARHAND_OAUTH2_PRIVATE_ADDRESSES`);

    // Not every proxy has IPv6.
    const [first] = addresses.toSorted((a, b) => a.family - b.family) as [LookupAddress];
    const checked: LookupFunction = (_, { all }, done) =>
      all ? done(null, addresses) : done(null, first.address, first.family);
    const route = outboundOptions(url, first.address);
    // An agent of its own has no connection that was opened unchecked.
    const way = route.createConnection ? { ...route, defaultPort: 443 } : { agent: false, lookup: checked };
    const response = await new Promise<IncomingMessage>((answer, fail) => {
      signal?.addEventListener('abort', () => fail(new Error('it did not answer in time')));
      get(url, { ...way, headers, signal }, answer).on('error', fail);
    });
    if (response.statusCode !== 200) {
      response.destroy();
      throw new Error(`it answered with HTTP ${String(response.statusCode)}`);
    }
    const caching = { 'cache-control': response.headers['cache-control'] ?? '' };
    return new Response(Readable.toWeb(response) as ReadableStream, { headers: caching });
  };
}

export function isPublic(address: string, alsoAllowed: readonly string[]): boolean {
  return ipaddr.parse(address).range() === 'unicast' || alsoAllowed.some((range) => isInRange(address, range));
}

/** A lookup takes no signal, and can hang where the only way out is a proxy. */
function resolve(host: string, signal = new AbortController().signal): Promise<LookupAddress[]> {
  const late = once(signal, 'abort').then(() => Promise.reject(new Error(`${host} was not resolved in time`)));
  return Promise.race([lookup(host, { all: true }), late]);
}
