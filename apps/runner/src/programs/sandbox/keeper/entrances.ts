import { lookup } from 'node:dns/promises';
import { type Socket, isIP } from 'node:net';
import type { Gateway } from './gateway.js';
import type { Destination, HostRules } from './host-rules.js';
import type { Namespaces } from './namespaces.js';
import type { SandboxNetwork } from './networks.js';
import { proxyFor } from './upstream.js';

/**
 * Where the gateway listens in the sandbox: at an address of its own for each allowed host, and wherever the machine
 * has its proxy. So a program needs no setting, and keeps those that it has.
 */
export class Entrances {
  private readonly addresses = new Map<string, string>([['localhost', '127.0.0.1']]);
  private readonly listening = new Map<string, Promise<unknown>>();

  constructor(
    private readonly namespaces: Namespaces,
    private readonly network: SandboxNetwork,
    private readonly rules: HostRules,
    private readonly gateway: Gateway,
  ) {}

  /** Nothing, and a refusal is remembered, if the host is not allowed. */
  async addressOf(host: string): Promise<string | undefined> {
    const destinations = this.wanted().filter((destination) => destination.host === host);
    if (destinations.length === 0 && !this.rules.admit(host)) return undefined;
    if (!(await this.exists(host))) return undefined;
    await Promise.all(destinations.map((destination) => this.open(destination)));
    return this.addresses.get(host);
  }

  /** A program reaches these without asking the name server. */
  async openUnnamed(): Promise<void> {
    const unnamed = this.wanted().filter(({ host }) => isIP(host) || host === 'localhost');
    await Promise.all(unnamed.map((destination) => this.open(destination)));
  }

  /** A machine that is offline should fail the lookup here too, and not the handshake that would follow. */
  private async exists(host: string): Promise<boolean> {
    const { upstream } = this.rules.policy;
    return Boolean(proxyFor(upstream, 'https', host) ?? (await lookup(host).catch(() => undefined)));
  }

  private wanted(): Destination[] {
    // The shared loopback carries the allowed ports of loopback.
    return [
      ...this.rules.proxies,
      ...this.rules.allowed.filter(({ host }) => !/^(?:localhost$|127\.|::1$)/.test(host)),
    ];
  }

  private async open({ host, port }: Destination): Promise<void> {
    const { size } = this.addresses;
    const next = isIP(host) ? host : `127.77.${1 + Math.floor(size / 250)}.${1 + (size % 250)}`;
    const address = this.addresses.get(host) ?? next;
    this.addresses.set(host, address);
    const accept = (socket: Socket): void => {
      const isProxy = this.rules.proxies.some((proxy) => proxy.host === host && proxy.port === port);
      if (isProxy) this.gateway.acceptAsProxy(socket);
      else this.gateway.acceptAsHost(socket, { host, port });
    };
    const listen = async (): Promise<unknown> => {
      if (!address.startsWith('127.')) await this.namespaces.claim(address);
      return this.network.listen(address, port, accept);
    };
    const key = `${host} ${port}`;
    const listening = this.listening.get(key) ?? listen().catch(() => undefined);
    this.listening.set(key, listening);
    if (!(await listening)) this.listening.delete(key);
  }
}
