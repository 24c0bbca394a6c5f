import { TimeColumn } from '@farhand/database';
import { Column, Entity, Index, PrimaryColumn } from 'typeorm';

export const USER_ROLES = ['user', 'admin'] as const;
export type UserRole = (typeof USER_ROLES)[number];

/** A person. Users are disabled and never deleted, so a name in the audit always means the same one. */
@Entity('users')
@Index('users_name', ['username'], { unique: true })
@Index('users_email', ['email'], { unique: true })
export class User {
  /** The `ownerId` of all that is theirs. */
  @PrimaryColumn('text') id!: string;
  @Column('text') username!: string;
  @Column('text') role!: UserRole;
  /** By which the team's OpenID Connect provider may claim this account, once. */
  @Column('text', { nullable: true }) email!: string | null;
  @Column('boolean') disabled!: boolean;
  @TimeColumn() createdAt!: number;
}
