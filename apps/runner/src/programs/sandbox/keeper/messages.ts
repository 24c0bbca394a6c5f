// A keeper outlives its runner and so can meet a newer one. These shapes may gain fields, and never lose any.
import type { Tools } from '../../../config/confinement.js';
import type { Layout } from '../mounts.js';

/** In the keeper's working folder, which a confined command cannot see. */
export const SOCKET_NAME = 'keeper.sock';
/** In the same folder: the files that stand in for others. */
export const STAND_INS = 'stand-ins';
/** Among those, a file that nobody can open. */
export const UNREADABLE = 'unreadable';
/** Inside the sandbox, the name server is here, where no dev server wants to listen. */
export const GATEWAY_ADDRESS = '127.77.0.1';

export interface KeeperSetup {
  /** Nothing where there are no namespaces. The keeper is then only a proxy. */
  tools?: Tools;
  /** The keeper touches this file for as long as any confined process lives. */
  busyFile: string;
}

export interface Credential {
  /** It is sent with requests for what lies under this address. */
  prefix: string;
  authorization: string;
}

/** For registries whose credentials commands must not see. */
export interface Signing {
  credentials: Credential[];
  /** With these the keeper answers as those registries. */
  key: string;
  cert: string;
  /** A file of the authorities that vouch for the real ones. */
  trusted: string;
}

export interface NetworkPolicy {
  /** As `Access.hosts`. */
  hosts: string[];
  /** Whether loopback is shared with the machine, but for `closedPorts`. */
  loopback: boolean;
  closedPorts: number[];
  /** Where the machine's settings place a proxy, as `host:port`. Inside the sandbox, the gateway answers there. */
  proxies: string[];
  /** The machine's own proxies, and the names that are reached without them. `trusted` vouches for one with TLS. */
  upstream: { http?: string; https?: string; except: string[]; trusted?: string };
  signing?: Signing;
}

export interface Requests {
  /** Makes ready for a program. `lease` opens more hosts until it is ended or expires. */
  enter: {
    input: { layout: Layout; network: NetworkPolicy; lease?: { id: string; hosts: string[]; expiresAt: number } };
    /** With namespaces: the words that enter them, and the machine's path to their root. Without: the proxy's port. */
    output: { entrance: string[]; root: string } | { proxyPort: number };
  };
  /** Ends a lease, and gives the hosts that were refused since a time. */
  leave: { input: { leaseId: string; since: number }; output: { refused: string[] } };
  rule: { input: { network: NetworkPolicy }; output: object };
}

export type Request = {
  [Type in keyof Requests]: { id: number; type: Type } & Requests[Type]['input'];
}[keyof Requests];
export type Reply = { id: number; output: object } | { id: number; problem: string };
