import type { NetworkPolicy } from './messages.js';

const WEB_PORTS = [443, 80];
const REMEMBERED_REFUSALS = 200;

/** A host and a port as `Access.hosts` writes them. */
export function hostEntry(host: string, port?: number): string {
  const name = /^[^[]*:/.test(host) ? `[${host}]` : host;
  return port === undefined || WEB_PORTS.includes(port) ? name : `${name}:${port}`;
}

export interface Destination {
  host: string;
  port: number;
}

export function destinationOf({ hostname, port, protocol }: URL): Destination {
  return { host: hostname.replace(/^\[|\]$|\.$/g, ''), port: Number(port || (protocol === 'https:' ? 443 : 80)) };
}

function destinationsOf(entry: string): Destination[] {
  const [, host = '', port] = /^\[?(.*?)\]?(?::(\d+))?$/.exec(entry) ?? [];
  return (port ? [Number(port)] : WEB_PORTS).map((port) => ({ host, port }));
}

/** Which hosts a project's programs may reach just now, and which they were refused. */
export class HostRules {
  policy: NetworkPolicy = { hosts: [], loopback: false, closedPorts: [], proxies: [], upstream: { except: [] } };
  readonly leases = new Map<string, { hosts: string[]; expiresAt: number }>();
  /** When each was last refused, oldest first. */
  private readonly refusals = new Map<string, number>();

  get allowed(): Destination[] {
    const leased = [...this.leases.values()].flatMap(({ hosts, expiresAt }) => (expiresAt > Date.now() ? hosts : []));
    return [...this.policy.hosts, ...leased].flatMap(destinationsOf);
  }

  get proxies(): Destination[] {
    return this.policy.proxies.flatMap(destinationsOf);
  }

  portsOf(host: string): number[] {
    return this.allowed.flatMap((destination) => (destination.host === host ? destination.port : []));
  }

  /** Whether a port of loopback is the same inside and outside. A grant can open one that is closed. */
  shares(port: number): boolean {
    const { loopback, closedPorts } = this.policy;
    if (loopback && !closedPorts.includes(port)) return true;
    return ['localhost', '127.0.0.1'].some((host) => this.portsOf(host).includes(port));
  }

  /** As `portsOf` has it, but a refusal is remembered. Without a port, any will do. */
  admit(host: string, port?: number): boolean {
    const ports = this.portsOf(host);
    if (port === undefined ? ports.length > 0 : ports.includes(port)) return true;
    const entry = hostEntry(host, port);
    this.refusals.delete(entry);
    this.refusals.set(entry, Date.now());
    for (const [oldest] of [...this.refusals].slice(0, -REMEMBERED_REFUSALS)) this.refusals.delete(oldest);
    return false;
  }

  /** Newest first. */
  refusedSince(time: number): string[] {
    return [...this.refusals].flatMap(([entry, at]) => (at >= time ? entry : [])).reverse();
  }
}
