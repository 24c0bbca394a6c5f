import { type Provenance, sha256Hex } from '@farhand/protocol';
import { Column, Entity, Index, PrimaryColumn } from 'typeorm';

/** An admin's word on a project. Only an `active` one can be used. */
export const PROJECT_STATUSES = ['active', 'disabled', 'removed'] as const;
export type ProjectStatus = (typeof PROJECT_STATUSES)[number];

/** One folder under one id on one runner. Refs and sessions hold the key, which is what pins them to the folder. */
@Entity('projects')
@Index('projects_identity', ['runnerKey', 'localId', 'root'], { unique: true })
@Index('projects_owner', ['ownerId', 'localId'])
@Index('projects_source', ['sourceKey'])
export class Project {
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
  @Column('text', { default: 'active' }) status!: ProjectStatus;
  /** For a worktree: the project that it was first made from. */
  @Column('text', { nullable: true }) sourceKey!: string | null;

  /** The project whose members are this one's. */
  get governingKey(): string {
    return this.sourceKey ?? this.key;
  }

  /** Changes whenever the registration does. */
  get revision(): string {
    const registration = JSON.stringify([this.key, this.name, this.description, this.allowPatch]);
    return sha256Hex(registration).slice(0, 10);
  }
}
