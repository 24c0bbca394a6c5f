import type { Provenance } from '@farhand/protocol';
import type { ProjectHandle } from '@farhand/tooling';
import { createHash } from 'node:crypto';
import { Column, Entity, Index, PrimaryColumn } from 'typeorm';

/** One folder under one id on one runner. Refs and sessions hold the key, which is what pins them to the folder. */
@Entity('projects')
@Index('projects_identity', ['runnerKey', 'localId', 'root'], { unique: true })
@Index('projects_owner', ['ownerId', 'localId'])
export class Project implements ProjectHandle {
  @PrimaryColumn('text') key!: string;
  @Column('text') id!: string;
  @Column('text') ownerId!: string;
  @Column('text') runnerKey!: string;
  @Column('text') localId!: string;
  @Column('text') root!: string;
  @Column('text') name!: string;
  @Column('text', { nullable: true }) description!: string | null;
  @Column('boolean') allowPatch!: boolean;
  @Column('simple-json', { nullable: true }) worktree!: Provenance | null;
  /** The runner no longer serves it. The row stays, and comes back into use if the runner serves it again. */
  @Column('boolean') retired!: boolean;

  /** Changes whenever the registration does. */
  get revision(): string {
    const registration = JSON.stringify([this.key, this.name, this.description, this.allowPatch]);
    return createHash('sha256').update(registration).digest('hex').slice(0, 10);
  }
}
