import { utimesSync } from 'node:fs';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import type { Tools } from '../../../config/confinement.js';
import { Entrances } from './entrances.js';
import { Gateway } from './gateway.js';
import { HostRules } from './host-rules.js';
import { SharedLoopback } from './loopback.js';
import type { KeeperSetup, Request, Requests } from './messages.js';
import { serveNames } from './name-server.js';
import { Namespaces } from './namespaces.js';
import { SandboxNetwork, machineNetwork } from './networks.js';
import { Views } from './views.js';

interface Enclosure {
  namespaces: Namespaces;
  views: Views;
  loopback: SharedLoopback;
  entrances: Entrances;
}

/** One project's sandbox, for as long as it lasts. Its methods are called one at a time. */
export class Keeper {
  /** When a program was last running, or about to. */
  activeAt = Date.now();
  private readonly rules = new HostRules();
  private readonly gateway = new Gateway(this.rules);
  private enclosure?: Enclosure;
  private proxyPort = 0;
  private wasBusy = false;

  constructor(
    private readonly setup: KeeperSetup,
    private readonly dir: string,
  ) {}

  /** `onBreak` is called if a part of it is killed. */
  async start(onBreak: () => void): Promise<void> {
    if (this.setup.tools) return this.enclose(this.setup.tools, onBreak);
    const server = await machineNetwork.listen('127.0.0.1', 0, (socket) => this.gateway.acceptAsProxy(socket));
    if (!server) throw new Error('its proxy could not listen on loopback');
    this.proxyPort = (server.address() as AddressInfo).port;
  }

  async answer(request: Request): Promise<object> {
    this.activeAt = Date.now();
    if (request.type === 'leave') return this.leave(request);
    this.rules.policy = request.network;
    if (request.type === 'enter' && request.lease) this.rules.leases.set(request.lease.id, request.lease);
    this.gateway.enforce();
    await this.enclosure?.entrances.openUnnamed();
    return request.type === 'enter' ? this.enter(request) : {};
  }

  /** Does the rounds, and says whether any confined process lives. */
  async tick(): Promise<boolean> {
    if (!this.enclosure) return this.gateway.isInUse;
    const { namespaces, loopback, views } = this.enclosure;
    const isBusy = namespaces.processes().length > 2;
    if (isBusy || this.wasBusy) {
      this.activeAt = Date.now();
      utimesSync(this.setup.busyFile, new Date(), new Date());
      await loopback.sync((port) => this.rules.shares(port));
    }
    views.prune();
    return (this.wasBusy = isBusy);
  }

  private async enter({ layout }: Requests['enter']['input']): Promise<Requests['enter']['output']> {
    if (!this.enclosure) return { proxyPort: this.proxyPort };
    const { views, loopback } = this.enclosure;
    const shared = loopback.sync((port) => this.rules.shares(port), { surely: true });
    const [{ entrance, root }] = await Promise.all([views.with(layout), shared]);
    return { entrance, root };
  }

  private leave({ leaseId, since }: Requests['leave']['input']): Requests['leave']['output'] {
    this.rules.leases.delete(leaseId);
    this.gateway.enforce();
    this.enclosure?.views.disown(leaseId);
    return { refused: this.rules.refusedSince(since) };
  }

  private async enclose(tools: Tools, onBreak: () => void): Promise<void> {
    const namespaces = await Namespaces.create(tools, join(this.dir, 'live'));
    const inside = new SandboxNetwork(namespaces);
    void Promise.race([namespaces.init.ended, inside.ended]).finally(onBreak);
    const entrances = new Entrances(namespaces, inside, this.rules, this.gateway);
    await serveNames(inside, entrances);
    const loopback = new SharedLoopback(machineNetwork, inside);
    this.enclosure = { namespaces, views: new Views(namespaces), loopback, entrances };
  }
}
