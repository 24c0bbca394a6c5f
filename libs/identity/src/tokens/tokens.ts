import { Database, Lookups, type Page, type Paging, type Reader, gather, ifDiskFull, pageOf } from '@farhand/database';
import { DomainError, clip, newId } from '@farhand/protocol';
import { SCOPES } from '@farhand/tooling';
import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { type EntityManager, type FindOptionsWhere, In, IsNull, MoreThan, Or } from 'typeorm';
import { type TokenScope, hashToken, newToken } from '../credentials.js';
import { Revocations } from '../revocations.js';
import type { User } from '../users/user.entity.js';
import { Token, type TokenKind } from './token.entity.js';

export const TOKEN_PREFIX = { user: 'wc_pat_', runner: 'wc_agent_' };
const MAX_ACTIVE_TOKENS = 2000;
/** A write for each call would cost more than the call. */
const LAST_USE_PRECISION_MS = 60_000;
/** A fleet of runners, each with a token of its own, then shares its writes. */
const LAST_USE_WINDOW_MS = 10;

export interface TokenOrder {
  kind: TokenKind;
  name?: string;
  scopes?: TokenScope[];
  clientId?: string;
  expiresAt?: number;
}

/** The secret exists only here: the row holds its hash. */
export interface IssuedToken {
  token: Token;
  secret: string;
}

type Terms = Pick<Token, 'userId' | 'kind' | 'name' | 'scopes' | 'clientId' | 'expiresAt'>;

@Injectable()
export class Tokens {
  private readonly markUsed = gather((ids: readonly string[]) => this.markAllUsed(ids), LAST_USE_WINDOW_MS);

  constructor(
    @InjectRepository(Token) private readonly tokens: Reader<Token>,
    private readonly database: Database,
    private readonly lookups: Lookups,
    private readonly revocations: Revocations,
  ) {}

  byHash(hash: string): Promise<Token | null> {
    return this.lookups.one(Token, { hash });
  }

  find(id: string): Promise<Token | null> {
    return this.tokens.findOneBy({ id });
  }

  /** With `userId`, another user's token does not exist. */
  async byId(id: string, userId?: string): Promise<Token> {
    const token = await this.tokens.findOneBy({ id, ...(userId && { userId }) });
    if (token) return token;
    const named = /^wc_(pat|agent)_/.test(id) ? 'That is a token, not its id.' : `There is no token ${clip(id, 40)}.`;
    throw new DomainError('not_found', named, 'The list of tokens shows their ids.');
  }

  /** Newest first. */
  list(filter: { userId?: string; kind?: TokenKind; all?: boolean }, paging: Paging): Promise<Page<Token>> {
    const where = { userId: filter.userId, kind: filter.kind, ...(!filter.all && inForce()) };
    return pageOf(this.tokens, { where, by: ['createdAt', 'id'], descending: true }, paging);
  }

  issue(user: User, order: TokenOrder): Promise<IssuedToken> {
    const { kind, name = null, clientId = null, expiresAt = null } = order;
    const terms = { userId: user.id, kind, name, clientId, expiresAt, scopes: scopesFor(user, order) };
    return this.database.inTurn([`tokens ${user.id}`], async (manager) => {
      if ((await manager.countBy(Token, { userId: user.id, ...inForce() })) >= MAX_ACTIVE_TOKENS)
        throw new DomainError('too_large', `${user.username} has ${MAX_ACTIVE_TOKENS} tokens.`, 'Revoke some first.');
      return insert(manager, terms);
    });
  }

  /** A new secret on the same terms, for as long a life but not past `notAfter`. The old one ends after `graceMs`. */
  async rotate(id: string, graceMs: number, notAfter = Infinity): Promise<IssuedToken> {
    const { userId } = await this.byId(id);
    const issued = await this.database.transaction([`tokens ${userId}`], async (manager) => {
      const old = await manager.findOneByOrFail(Token, { id });
      if (old.status !== 'active')
        throw new DomainError('invalid_arguments', `That token is ${old.status}.`, 'Issue a new one instead.');
      const now = Date.now();
      const endsAt = old.expiresAt ?? Infinity;
      await manager.update(
        Token,
        { id },
        graceMs > 0 ? { expiresAt: Math.min(endsAt, now + graceMs) } : { revokedAt: now },
      );
      const expiresAt = Math.min(now + endsAt - old.createdAt, notAfter);
      const { kind, name, scopes, clientId } = old;
      return insert(manager, {
        userId,
        kind,
        name,
        scopes,
        clientId,
        expiresAt: expiresAt < Infinity ? expiresAt : null,
      });
    });
    this.revocations.announce(userId);
    return issued;
  }

  /** One token, or those of one runner. Safe to repeat. */
  async revoke(userId: string, which: { id: string } | { clientId: string }): Promise<void> {
    await this.database.inTurn([`tokens ${userId}`], (manager) =>
      manager.update(Token, { userId, ...which, revokedAt: IsNull() }, { revokedAt: Date.now() }),
    );
    this.revocations.announce(userId);
  }

  async noteUse({ id, lastUsedAt }: Token): Promise<void> {
    if (lastUsedAt !== null && Date.now() - lastUsedAt < LAST_USE_PRECISION_MS) return;
    // A full disk must not lock out those who only read.
    await this.markUsed(id).catch(ifDiskFull);
  }

  private async markAllUsed(ids: readonly string[]): Promise<undefined[]> {
    await this.database.inTurn(
      ids.map((id) => `token use ${id}`),
      (manager) => manager.update(Token, { id: In(ids) }, { lastUsedAt: Date.now() }),
    );
    return ids.map(() => undefined);
  }
}

function inForce(): FindOptionsWhere<Token> {
  return { revokedAt: IsNull(), expiresAt: Or(IsNull(), MoreThan(Date.now())) };
}

async function insert(manager: EntityManager, terms: Terms): Promise<IssuedToken> {
  const secret = newToken(TOKEN_PREFIX[terms.kind]);
  const fresh = {
    id: newId('wc_tok_'),
    hash: hashToken(secret),
    createdAt: Date.now(),
    lastUsedAt: null,
    revokedAt: null,
  };
  const token = manager.create(Token, { ...terms, ...fresh });
  await manager.insert(Token, token);
  return { token, secret };
}

/** A token that a model holds must never administer, so `admin` goes with no other scope. */
function scopesFor({ username, role, disabled }: User, { kind, scopes, clientId }: TokenOrder): TokenScope[] {
  const refuse = (problem: string, next: string): DomainError => new DomainError('invalid_arguments', problem, next);
  if (disabled) throw refuse(`${username} is disabled.`, 'Enable the user first.');
  if (kind === 'runner') {
    if (scopes?.length) throw refuse('A runner token has no scopes.', 'Leave scopes out.');
    return [];
  }
  if (clientId !== undefined) throw refuse('client_id is for a runner token.', 'Leave it out, or set kind to runner.');
  if (!scopes) return role === 'admin' ? ['admin'] : [...SCOPES];
  if (scopes.length === 0) throw refuse('A token with no scopes can do nothing.', 'Choose at least one.');
  if (!scopes.includes('admin')) return [...new Set(scopes)];
  if (role !== 'admin')
    throw refuse(`${username} is not an admin.`, 'Choose other scopes, or make them an admin first.');
  if (scopes.some((scope) => scope !== 'admin')) throw refuse('admin goes with no other scope.', 'Issue two tokens.');
  return ['admin'];
}
