import { type Credential, type TokenScope, Tokens, Users } from '@farhand/identity';
import { DomainError } from '@farhand/protocol';
import { ListOf, type Listed, listed } from '../operations/listing.js';
import { type Call, Operation, Operations } from '../operations/operation.js';
import {
  IssuedView,
  Rotation,
  TokenQuery,
  TokenTerms,
  TokenView,
  issuedView,
  orderOf,
  tokenView,
} from './token-shapes.js';

/** A token never yields one that can do more than itself, or for longer. */
@Operations('account')
export class OwnTokensController {
  constructor(
    private readonly tokens: Tokens,
    private readonly users: Users,
  ) {}

  @Operation({
    action: 'account.token.list',
    route: 'GET tokens',
    summary: 'Your tokens, newest first. all=true adds those that are revoked or expired.',
    input: TokenQuery,
    output: ListOf(TokenView),
  })
  async list({ input, credential: { principal } }: Call<TokenQuery>): Promise<Listed<TokenView>> {
    const page = await this.tokens.list({ kind: input.kind, all: input.all, userId: principal.ownerId }, input);
    return listed(page, (token) => tokenView(token, principal.name));
  }

  @Operation({
    action: 'account.token.create',
    route: 'POST tokens',
    summary: 'Issue yourself a token, with no scope and no lifetime beyond those of the one you present.',
    input: TokenTerms,
    output: IssuedView,
  })
  async create({ input, credential, subject }: Call<TokenTerms>): Promise<IssuedView> {
    const { principal, expiresAt: limit } = credential;
    const order = orderOf(input);
    if (order.kind === 'user') order.scopes ??= [...principal.scopes];
    requireHeld(credential, order.scopes ?? []);
    if (limit !== undefined) order.expiresAt = Math.min(order.expiresAt ?? limit, limit);
    return issuedView(await this.tokens.issue(await this.users.named(principal.name), order), principal.name, subject);
  }

  @Operation({
    action: 'account.token.rotate',
    route: 'POST tokens/:id/rotate',
    summary: 'Replace one of your tokens. The old one ends after grace_minutes.',
    input: Rotation,
    output: IssuedView,
  })
  async rotate({ input, params, credential, subject }: Call<Rotation, 'id'>): Promise<IssuedView> {
    const { principal, expiresAt: limit } = credential;
    const { id, scopes } = await this.tokens.byId(params.id, principal.ownerId);
    requireHeld(credential, scopes);
    return issuedView(await this.tokens.rotate(id, input.grace_minutes * 60_000, limit), principal.name, subject);
  }

  @Operation({ action: 'account.token.revoke', route: 'DELETE tokens/:id', summary: 'Revoke one of your tokens.' })
  async revoke({ params, credential }: Call<undefined, 'id'>): Promise<void> {
    const { id, userId } = await this.tokens.byId(params.id, credential.principal.ownerId);
    await this.tokens.revoke(userId, { id });
  }
}

function requireHeld({ principal }: Credential, wanted: TokenScope[]): void {
  const held: TokenScope[] = [...principal.scopes, 'account:manage'];
  const missing = wanted.filter((scope) => !held.includes(scope));
  if (missing.length > 0)
    throw new DomainError('insufficient_scope', `Your token lacks ${missing.join(', ')}.`, 'Ask an admin to issue it.');
}
