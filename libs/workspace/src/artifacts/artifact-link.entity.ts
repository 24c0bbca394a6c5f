import { TimeColumn } from '@farhand/database';
import { Column, Entity, PrimaryColumn } from 'typeorm';

/** Leave to download one version of one file, for a short while. */
@Entity('artifact_links')
export class ArtifactLink {
  /** The token itself is only in the link, so a copy of the database opens nothing. */
  @PrimaryColumn('text')
  tokenHash!: string;

  @Column('text')
  ownerId!: string;

  @Column('text')
  projectKey!: string;

  @Column('text')
  path!: string;

  @Column('text')
  sha256!: string;

  @TimeColumn()
  expiresAt!: number;
}
