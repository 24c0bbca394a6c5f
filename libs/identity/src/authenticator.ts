import { DomainError } from '@farhand/protocol';
import { type Principal, SCOPES } from '@farhand/tooling';
import { Injectable } from '@nestjs/common';
import { type Credential, IdentityOptions, MIN_KEY_LENGTH, type Surface, hashToken } from './credentials.js';

const WHAT_IT_TAKES: Record<Surface, string> = {
  tools: 'Call tools with the token that farhand share printed, or a shared key.',
  runner: 'Connect a runner with a shared key.',
  admin: 'Use the bootstrap token.',
};

/** Finds who presents an `Authorization` header, and whether their credential is for this surface. */
@Injectable()
export class Authenticator {
  // Looked up by hash, so that the time a comparison takes says nothing of a token.
  private readonly presets: Map<string, Credential>;

  constructor(private readonly options: IdentityOptions) {
    this.presets = new Map(options.presets.map(({ token, credential }) => [hashToken(token), credential]));
  }

  authenticate(authorization: string | undefined, surface: Surface): Principal {
    const token = /^Bearer +(\S+) *$/i.exec(authorization ?? '')?.[1];
    if (!token)
      throw new DomainError(
        'unauthorized',
        'The request has no bearer token.',
        'Send the header "Authorization: Bearer <token>".',
      );
    const hash = hashToken(token);
    const credential = this.presets.get(hash) ?? this.sharedKey(token, hash);
    if (!credential.surfaces.includes(surface)) {
      throw new DomainError(
        'permission_denied',
        `This token is only for ${credential.surfaces.join(' and ')} use.`,
        WHAT_IT_TAKES[surface],
      );
    }
    return credential.principal;
  }

  /** Whoever holds the same key is one owner. An issued token that is no longer valid must never become a new group. */
  private sharedKey(token: string, hash: string): Credential {
    if (!this.options.sharedKeysEnabled || token.startsWith('wc_')) {
      throw new DomainError(
        'unauthorized',
        'The server does not know this token.',
        'farhand share prints a new one at each start; a shared key needs FARHAND_SHARED_KEY_ENABLED=true on the server.',
      );
    }
    if (token.length < MIN_KEY_LENGTH) {
      throw new DomainError(
        'unauthorized',
        `A shared key needs at least ${MIN_KEY_LENGTH} characters.`,
        'Make one with: openssl rand -hex 32',
      );
    }
    return { principal: { ownerId: `key:${hash}`, scopes: SCOPES }, surfaces: ['tools', 'runner'] };
  }
}
