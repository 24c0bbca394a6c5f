import type { RunnerSettings } from './runner-settings.js';

export const NEEDED_TOOLS = ['sh', 'env', 'unshare', 'nsenter', 'setpriv', 'mount', 'umount', 'pivot_root'] as const;

/** The absolute paths of the programs that make and enter namespaces. */
export interface Tools extends Record<(typeof NEEDED_TOOLS)[number], string> {
  ip?: string;
  /** If this is given, it makes the user namespaces, which some machines allow to no other program. */
  bwrap?: string;
}

export type Backend = { name: 'Linux namespaces' | 'bubblewrap'; tools: Tools } | { name: 'Seatbelt'; tools?: never };

/** How this runner starts commands, as was settled at its start. With neither field, they run unconfined. */
export abstract class Confinement {
  /** It has been seen to hold on this machine. */
  abstract readonly backend?: Backend;
  /** Why no command may run, and what the owner can do about it. */
  abstract readonly refusal?: string;
}

/** What a person must know before they let a model in, in one line. */
export function describeConfinement({ backend, refusal }: Confinement, { policy }: RunnerSettings): string {
  if (refusal) return `No command or check can run: ${refusal}`;
  if (!backend) {
    const what = policy.allow_raw_shell
      ? 'Commands are NOT confined: they'
      : "Free-form commands are off, but checks run the project's code, NOT confined: they";
    return `${what} can do whatever your account can.`;
  }
  const listed = policy.allowed_hosts.length > 0 ? ', the hosts that you listed' : '';
  const reach = policy.network ? `reach only loopback${listed} and package registries` : 'have no network';
  return `Commands, checks and language servers are confined by ${backend.name}: they write only the project, see neither secrets nor your home folder, and ${reach}.`;
}
