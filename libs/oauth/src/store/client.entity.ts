import { TimeColumn } from '@farhand/database';
import type { Scope } from '@farhand/tooling';
import { Column, Entity, PrimaryColumn } from 'typeorm';

/** Made by an admin, registered by the client itself, or described by the document at its id. */
export const CLIENT_KINDS = ['preset', 'registered', 'document'] as const;
export type ClientKind = (typeof CLIENT_KINDS)[number];

@Entity('oauth_clients')
export class OAuthClient {
  @PrimaryColumn('text')
  id!: string;

  @Column('text')
  kind!: ClientKind;

  @Column('text')
  name!: string;

  @Column('simple-json')
  redirectUris!: string[];

  /** Null for a public client. */
  @Column('text', { nullable: true })
  secretHash!: string | null;

  /** The most that it may be granted. Null for no limit. */
  @Column('simple-json', { nullable: true })
  scopes!: Scope[] | null;

  @TimeColumn()
  createdAt!: number;

  /** When a person last approved it. */
  @TimeColumn({ nullable: true })
  approvedAt!: number | null;
}
