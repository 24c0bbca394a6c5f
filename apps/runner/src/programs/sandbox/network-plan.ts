import { join } from 'node:path';
import { smallText } from '../../secrets/known-secrets.js';
import { settingsIn } from '../../secrets/settings-text.js';
import { destinationOf } from './keeper/host-rules.js';
import type { NetworkPolicy, Signing } from './keeper/messages.js';
import { certificateFor, trustedAuthorities } from './machine/certificates.js';
import type { MachinePlan } from './machine/machine-plan.js';
import { WELL_KNOWN_REGISTRIES, npmCredentials } from './machine/registries.js';
import type { StandInStore } from './stand-in-store.js';

/** What the runner's owner lets every program of a project reach. */
export interface Reach {
  /** Loopback and package registries. */
  usual: boolean;
  hosts: string[];
}

/** Works out one sandbox's network policy. */
export class NetworkPlanner {
  private signer?: { subject: string; made: Promise<Omit<Signing, 'credentials'>> };
  private proxyTrust?: { authorities: string[]; file: string };

  constructor(private readonly store: StandInStore) {}

  async plan(machine: MachinePlan, root: string, { usual, hosts }: Reach): Promise<NetworkPolicy> {
    const { proxies, closedPorts } = machine;
    const upstream = await this.upstreamOf(machine);
    // A command could have written the project's file, so its tokens open no host and name no variable.
    const projects = npmCredentials(settingsIn((await smallText(join(root, '.npmrc')))?.replaceAll('\r', '') ?? ''));
    const credentials = [...machine.credentials, ...projects.filter(({ prefix }) => prefix.startsWith('https:'))];
    const signed = [...new Set(credentials.map(({ prefix }) => destinationOf(new URL(prefix)).host))];
    return {
      hosts: [...(usual ? [...WELL_KNOWN_REGISTRIES, ...machine.hosts] : []), ...hosts],
      loopback: usual,
      ...{ proxies, upstream, closedPorts },
      signing: signed.length > 0 ? { credentials, ...(await this.signerFor(signed, machine.authorities)) } : undefined,
    };
  }

  private async upstreamOf({ upstream, authorities }: MachinePlan): Promise<NetworkPolicy['upstream']> {
    if (![upstream.http, upstream.https].some((proxy) => proxy?.startsWith('https:'))) return upstream;
    if (this.proxyTrust?.authorities !== authorities)
      this.proxyTrust = { authorities, file: this.store.file(await trustedAuthorities(authorities)) };
    return { ...upstream, trusted: this.proxyTrust.file };
  }

  private signerFor(hosts: string[], authorities: string[]): Promise<Omit<Signing, 'credentials'>> {
    const subject = JSON.stringify([hosts, authorities]);
    const make = async (): Promise<Omit<Signing, 'credentials'>> => {
      const [{ key, cert, authority }, trusted] = await Promise.all([
        certificateFor(hosts),
        trustedAuthorities(authorities),
      ]);
      return { key, cert, trusted: this.store.file(`${trusted}${authority}\n`) };
    };
    if (this.signer?.subject !== subject) this.signer = { subject, made: make() };
    return this.signer.made;
  }
}
