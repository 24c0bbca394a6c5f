import { sha256Hex } from '@farhand/protocol';
import { type Principal, SCOPES } from '@farhand/tooling';
import { randomBytes } from 'node:crypto';

export const MIN_KEY_LENGTH = 16;

export const TOKEN_SCOPES = [...SCOPES, 'account:manage', 'admin'] as const;
export type TokenScope = (typeof TOKEN_SCOPES)[number];

/** Where a credential may be presented: tools, the runner link, one's own account, administration, the console, or metrics. */
export type Surface = 'tools' | 'runner' | 'account' | 'admin' | 'person' | 'metrics';

export interface Credential {
  principal: Principal;
  surfaces: readonly Surface[];
  /** The only runner that it may connect. */
  clientId?: string;
  expiresAt?: number;
}

export function newToken(prefix: string): string {
  return prefix + randomBytes(32).toString('base64url');
}

/** Tokens are random and long, so a fast hash is enough. */
export function hashToken(token: string): string {
  return sha256Hex(token);
}
