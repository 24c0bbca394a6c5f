import { DomainError } from '@farhand/protocol';
import { type Actor, type Principal, SCOPES } from '@farhand/tooling';
import { Injectable } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import { type Credential, MIN_KEY_LENGTH, type Surface, hashToken } from './credentials.js';
import { IdentityOptions } from './options.js';
import type { Token } from './tokens/token.entity.js';
import { TOKEN_PREFIX, Tokens } from './tokens/tokens.js';
import type { User } from './users/user.entity.js';
import { Users, groupName } from './users/users.js';

const SURFACES: Record<Surface, { use: string; takes: string }> = {
  tools: { use: 'calling tools', takes: 'Call tools with a user token that has tool scopes, or through OAuth.' },
  runner: { use: 'connecting a runner', takes: 'Connect a runner with a runner token or a pairing code.' },
  account: { use: 'managing an account', takes: 'Use a token that has the scope account:manage.' },
  person: { use: 'the console', takes: 'Only a person who is signed in can do this. No token can.' },
  metrics: { use: 'reading metrics', takes: 'Use FARHAND_METRICS_TOKEN.' },
  admin: { use: 'administration', takes: "Use the bootstrap token, or an admin's token with the scope admin." },
};

/** Nothing for a token that it does not know. */
type LookUp = (token: string, hash: string) => Promise<Credential | undefined>;

/** The principal that a credential's id stands for now. Nothing once it has ended. */
type Renew = (id: string) => Promise<Principal | undefined>;

/** Knows a signed-in browser by its request. */
type PersonLookUp = (request: FastifyRequest) => Promise<Credential | undefined>;

/** A refusal of someone whom the server recognised, and whom the audit can therefore name. */
export class Refusal extends DomainError {
  constructor(
    readonly actor: Actor,
    ...error: ConstructorParameters<typeof DomainError>
  ) {
    super(...error);
  }
}

/** Finds who presents an `Authorization` header. It asks each time, so a revocation holds from the next call. */
@Injectable()
export class Authenticator {
  // Looked up by hash, so that the time a comparison takes says nothing of a token.
  private readonly presets: Map<string, Credential>;
  private readonly lookUps = new Map<string, LookUp>();
  private readonly renewals: Renew[] = [(id) => this.renewToken(id)];
  private personLookUp?: PersonLookUp;

  constructor(
    private readonly options: IdentityOptions,
    private readonly users: Users,
    private readonly tokens: Tokens,
  ) {
    this.presets = new Map(options.presets.map(({ token, credential }) => [hashToken(token), credential]));
    for (const prefix of Object.values(TOKEN_PREFIX)) this.accept(prefix, (_, hash) => this.issuedToken(hash));
  }

  /** Adds a kind of token. */
  accept(prefix: string, lookUp: LookUp, renew?: Renew): void {
    this.lookUps.set(prefix, lookUp);
    if (renew) this.renewals.push(renew);
  }

  acceptPeople(lookUp: PersonLookUp): void {
    this.personLookUp = lookUp;
  }

  /** By its token or, where it has none and the route is not for tools, by its sign-in. */
  async authenticateRequest(request: FastifyRequest, surface: Surface): Promise<Credential> {
    const { authorization } = request.headers;
    const person = authorization === undefined && surface !== 'tools' ? await this.personLookUp?.(request) : undefined;
    if (!person) return this.authenticate(authorization, surface, request.ip);
    if (person.surfaces.includes(surface)) return person;
    throw new Refusal(
      person.principal,
      'permission_denied',
      `Your account is not for ${SURFACES[surface].use}.`,
      'Ask an admin.',
    );
  }

  /** Who a caller of some time ago is now, for work done on their behalf. Nothing if their credential has ended. */
  async renew(earlier: Principal): Promise<Principal | undefined> {
    const { credentialId, ownerId, address } = earlier;
    if (credentialId === undefined) {
      const isPreset = this.options.presets.some(({ credential }) => credential.principal.ownerId === ownerId);
      return isPreset || this.options.sharedKeysEnabled ? earlier : undefined;
    }
    const renewed = (await Promise.all(this.renewals.map((renew) => renew(credentialId)))).find(Boolean);
    return renewed && { ...renewed, address, scopes: renewed.scopes.filter((scope) => earlier.scopes.includes(scope)) };
  }

  async authenticate(authorization: string | undefined, surface: Surface, address?: string): Promise<Credential> {
    const token = /^Bearer +(\S+) *$/i.exec(authorization ?? '')?.[1];
    if (!token)
      throw unauthorized('The request has no bearer token.', 'Send the header "Authorization: Bearer <token>".');
    const hash = hashToken(token);
    const lookUp = this.lookUps.get(/^wc_[a-z]+_/.exec(token)?.[0] ?? '');
    const credential = this.presets.get(hash) ?? (await lookUp?.(token, hash)) ?? this.sharedKey(token, hash);
    const principal = { ...credential.principal, address };
    if (credential.surfaces.includes(surface)) return { ...credential, principal };
    const uses = credential.surfaces.map((allowed) => SURFACES[allowed].use).join(' and ');
    const cause = uses ? `This token is only for ${uses}.` : `${principal.name} is no longer an admin.`;
    throw new Refusal(principal, 'permission_denied', cause, SURFACES[surface].takes);
  }

  private async issuedToken(hash: string): Promise<Credential | undefined> {
    const token = await this.tokens.byHash(hash);
    if (!token) return undefined;
    const user = await this.users.active(token.userId);
    if (!user || token.status !== 'active') {
      const actor = { name: await this.users.nameOf(token.userId), credentialId: token.id };
      throw user
        ? new Refusal(actor, 'unauthorized', `This token is ${token.status}.`, 'Ask for a new one.')
        : new Refusal(actor, 'unauthorized', "This token's user is disabled.", 'Ask an admin.');
    }
    await this.tokens.noteUse(token);
    return {
      principal: principalOf(token, user),
      surfaces: surfacesOf(token, user),
      clientId: token.clientId ?? undefined,
      expiresAt: token.expiresAt ?? undefined,
    };
  }

  private async renewToken(id: string): Promise<Principal | undefined> {
    const token = await this.tokens.find(id);
    const user = token?.status === 'active' ? await this.users.active(token.userId) : null;
    return token && user ? principalOf(token, user) : undefined;
  }

  /** Whoever holds the same key is one owner. An issued token that is no longer valid must never become a new group. */
  private sharedKey(token: string, hash: string): Credential {
    if (!this.options.sharedKeysEnabled || token.startsWith('wc_')) {
      throw unauthorized(
        'The server does not know this token.',
        'Check that it was copied whole. farhand share prints a new one at each start, and a shared key needs FARHAND_SHARED_KEY_ENABLED=true on the server.',
      );
    }
    if (token.length < MIN_KEY_LENGTH)
      throw unauthorized(
        `A shared key needs at least ${MIN_KEY_LENGTH} characters.`,
        'Make one with: openssl rand -hex 32',
      );
    const ownerId = `key:${hash}`;
    return { principal: { ownerId, name: groupName(ownerId), scopes: SCOPES }, surfaces: ['tools', 'runner'] };
  }
}

function principalOf({ id, scopes }: Token, user: User): Principal {
  return {
    ownerId: user.id,
    name: user.username,
    credentialId: id,
    scopes: SCOPES.filter((scope) => scopes.includes(scope)),
  };
}

function surfacesOf({ kind, scopes }: Token, { role }: User): Surface[] {
  if (kind === 'runner') return ['runner'];
  if (scopes.includes('admin')) return role === 'admin' ? ['admin'] : [];
  return [...new Set(scopes.map((scope) => (scope === 'account:manage' ? 'account' : 'tools')))];
}

function unauthorized(cause: string, next: string): DomainError {
  return new DomainError('unauthorized', cause, next);
}
