import type { Role } from '@farhand/tooling';
import { Column, Entity, Index, PrimaryColumn } from 'typeorm';

/** A user's role in a project and its worktrees. The runner's owner needs no row. */
@Entity('project_members')
@Index('project_members_user', ['userId'])
export class Member {
  @PrimaryColumn('text') projectKey!: string;
  @PrimaryColumn('text') userId!: string;
  @Column('text') role!: Role;
}
