import { TimeColumn } from '@farhand/database';
import { Column, Entity, Index, PrimaryColumn } from 'typeorm';

/** A code, a token or an open consent page, as oidc-provider describes it. Its value is kept only as a hash. */
@Entity('oauth_records')
export class OAuthRecord {
  @PrimaryColumn('text')
  hash!: string;

  /** The name of oidc-provider's model. */
  @Column('text')
  kind!: string;

  @Index('oauth_records_grant')
  @Column('text', { nullable: true })
  grantId!: string | null;

  @Column('simple-json')
  payload!: { scope?: string };

  @TimeColumn({ nullable: true })
  consumedAt!: number | null;

  @Index('oauth_records_expiry')
  @TimeColumn()
  expiresAt!: number;
}
