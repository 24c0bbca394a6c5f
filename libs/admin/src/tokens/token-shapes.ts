import {
  type IssuedToken,
  TOKEN_KINDS,
  TOKEN_SCOPES,
  type Token,
  type TokenKind,
  type TokenOrder,
  type TokenScope,
} from '@farhand/identity';
import { IsArray, IsBoolean, IsIn } from 'class-validator';
import { z } from 'zod';
import { FromText, IsClientId, IsLine, IsWholeNumber, MayBeLeftOut } from '../operations/input.js';
import { PageQuery, Time, timeOf } from '../operations/listing.js';
import type { Subject } from '../operations/operation-spec.js';

const DAY_MS = 86_400_000;

export class TokenTerms {
  @MayBeLeftOut() @IsIn(TOKEN_KINDS) kind: TokenKind = 'user';
  @MayBeLeftOut() @IsLine(100) name?: string;
  @MayBeLeftOut() @IsIn(TOKEN_SCOPES, { each: true }) @IsArray() scopes?: TokenScope[];
  @MayBeLeftOut() @IsClientId() client_id?: string;
  @MayBeLeftOut() @IsWholeNumber(1, 3650) expires_in_days?: number;
}

export class Rotation {
  @MayBeLeftOut() @IsWholeNumber(0, 10_080) grace_minutes = 0;
}

export class TokenQuery extends PageQuery {
  @MayBeLeftOut() @IsIn(TOKEN_KINDS) kind?: TokenKind;

  @MayBeLeftOut()
  @FromText((text) => (text === 'true' || text === 'false' ? text === 'true' : text))
  @IsBoolean()
  all?: boolean;
}

export function orderOf({ kind, name, scopes, client_id, expires_in_days: days }: TokenTerms): TokenOrder {
  return { kind, name, scopes, clientId: client_id, expiresAt: days && Date.now() + days * DAY_MS };
}

export const TokenView = z.object({
  id: z.string(),
  username: z.string(),
  kind: z.enum(TOKEN_KINDS),
  name: z.string().nullable(),
  scopes: z.array(z.enum(TOKEN_SCOPES)),
  client_id: z.string().nullable(),
  status: z.enum(['active', 'expired', 'revoked']),
  created_at: Time,
  expires_at: Time.nullable(),
  last_used_at: Time.nullable().describe('To within a minute.'),
});
export type TokenView = z.infer<typeof TokenView>;

export const IssuedView = TokenView.extend({ token: z.string().describe('Shown only this once.') });
export type IssuedView = z.infer<typeof IssuedView>;

export function tokenView(token: Token, username: string): TokenView {
  const { id, kind, name, scopes, clientId, status, createdAt, expiresAt, lastUsedAt } = token;
  const times = { created_at: timeOf(createdAt), expires_at: timeOf(expiresAt), last_used_at: timeOf(lastUsedAt) };
  return { id, username, kind, name, scopes, client_id: clientId, status, ...times };
}

/** Also names the new token in the audit entry, as its target unless that is the token it replaces. */
export function issuedView({ token, secret }: IssuedToken, username: string, subject: Subject): IssuedView {
  const terms = [token.kind, ...token.scopes, token.clientId].filter(Boolean).join(' ');
  subject.detail = `${token.id} for ${username}: ${terms}`;
  subject.target ||= token.id;
  return { ...tokenView(token, username), token: secret };
}
