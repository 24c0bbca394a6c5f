import { TimeColumn } from '@farhand/database';
import type { Scope } from '@farhand/tooling';
import { Column, Entity, Index, PrimaryColumn } from 'typeorm';

/** One person's consent to one client. Its codes and tokens work only while it exists. */
@Entity('oauth_grants')
export class OAuthGrant {
  @PrimaryColumn('text')
  id!: string;

  @Index('oauth_grants_user')
  @Column('text')
  userId!: string;

  @Column('text')
  clientId!: string;

  @Column('simple-json')
  scopes!: Scope[];

  @Column('text')
  resource!: string;

  @TimeColumn()
  createdAt!: number;

  /** Null until the client has fetched its tokens. */
  @TimeColumn({ nullable: true })
  lastUsedAt!: number | null;

  @TimeColumn()
  expiresAt!: number;
}
