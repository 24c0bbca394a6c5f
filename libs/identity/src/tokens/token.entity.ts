import { TimeColumn } from '@farhand/database';
import { Column, Entity, Index, PrimaryColumn } from 'typeorm';
import type { TokenScope } from '../credentials.js';

export const TOKEN_KINDS = ['user', 'runner'] as const;
export type TokenKind = (typeof TOKEN_KINDS)[number];

/** An issued token. Its row outlives it, so that an id in the audit can still be looked up. */
@Entity('tokens')
@Index('tokens_hash', ['hash'], { unique: true })
@Index('tokens_user', ['userId'])
export class Token {
  @PrimaryColumn('text') id!: string;
  @Column('text') hash!: string;
  @Column('text') userId!: string;
  @Column('text') kind!: TokenKind;
  @Column('text', { nullable: true }) name!: string | null;
  @Column('simple-json') scopes!: TokenScope[];
  /** The only runner that a runner token may connect. */
  @Column('text', { nullable: true }) clientId!: string | null;
  @TimeColumn() createdAt!: number;
  @TimeColumn({ nullable: true }) expiresAt!: number | null;
  @TimeColumn({ nullable: true }) lastUsedAt!: number | null;
  @TimeColumn({ nullable: true }) revokedAt!: number | null;

  get status(): 'active' | 'expired' | 'revoked' {
    if (this.revokedAt !== null) return 'revoked';
    return this.expiresAt !== null && this.expiresAt <= Date.now() ? 'expired' : 'active';
  }
}
