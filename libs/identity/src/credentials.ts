import type { Principal } from '@farhand/tooling';
import { createHash, randomBytes } from 'node:crypto';

export const MIN_KEY_LENGTH = 16;

/** Where a credential may be presented: MCP and REST tools, the runner link, or administration. */
export type Surface = 'tools' | 'runner' | 'admin';

export interface Credential {
  principal: Principal;
  surfaces: readonly Surface[];
}

export abstract class IdentityOptions {
  abstract readonly sharedKeysEnabled: boolean;
  /** Tokens that the process was started with, and that live only in its memory. */
  abstract readonly presets: readonly { token: string; credential: Credential }[];
}

export function newToken(prefix: string): string {
  return prefix + randomBytes(32).toString('base64url');
}

export function hashToken(token: string): string {
  return createHash('sha256').update(token).digest('hex');
}
