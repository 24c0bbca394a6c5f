import { networkInterfaces } from 'node:os';
import { DomainError } from '../errors/domain-error.js';
import { bypassesProxy, proxyAuthorization } from './proxy.js';

type Variables = Record<string, string | undefined>;

/** A proxy would take these for itself. */
const LOOPBACK = ['localhost', '127.0.0.0/8', '0.0.0.0', '::1'];

/** The proxy that the environment names for an address, if any. As for curl, a lower-case name wins. */
export function proxyFor(url: URL, env: Variables = process.env): URL | undefined {
  const read = (name: string): string | undefined => [env[name.toLowerCase()]?.trim(), env[name]?.trim()].find(Boolean);
  const variable = isSecure(url) ? 'HTTPS_PROXY' : 'HTTP_PROXY';
  const value = read(variable);
  if (!value) return undefined;
  const exceptions = read('NO_PROXY')?.match(/[^\s,]+/g) ?? [];
  // `share --host` has its runner dial one of these.
  const own = Object.values(networkInterfaces()).flatMap((addresses = []) => addresses.map(({ address }) => address));
  if (bypassesProxy([...LOOPBACK, ...own, ...exceptions], url.hostname, portOf(url))) return undefined;
  const proxy = parseProxy(value);
  if (proxy) return proxy;
  // The value is not shown, since it may hold a password.
  throw new DomainError(
    'invalid_arguments',
    `${variable} is not the address of an HTTP proxy.`,
    `Write it as http://host:port, with any password percent-encoded, or list ${url.hostname} in NO_PROXY.`,
  );
}

export function isSecure({ protocol }: URL): boolean {
  return ['https:', 'wss:'].includes(protocol);
}

export function portOf(url: URL): number {
  return Number(url.port) || (isSecure(url) ? 443 : 80);
}

function parseProxy(value: string): URL | undefined {
  try {
    const proxy = new URL(value.includes('://') ? value : `http://${value}`);
    // This throws at a stray percent sign.
    proxyAuthorization(proxy);
    // With a raw `/`, `?` or `#` in the password, the user's name would be taken for the host.
    const isMisread = (proxy.pathname + proxy.search + proxy.hash).includes('@');
    return /^https?:$/.test(proxy.protocol) && !isMisread ? proxy : undefined;
  } catch {
    return undefined;
  }
}
