import { Column, Entity, PrimaryColumn } from 'typeorm';

/** Which user a person at the team's provider is. Names and emails change hands; a subject never does. */
@Entity('oidc_identities')
export class OidcIdentity {
  @PrimaryColumn('text')
  issuer!: string;

  @PrimaryColumn('text')
  subject!: string;

  @Column('text')
  userId!: string;
}
