import { TimeColumn } from '@farhand/database';
import { Column, Entity, Index, PrimaryColumn } from 'typeorm';

/** Enrols a runner, lets a person set up their sign-in, or names the first admin and so has no user yet. */
export type CodePurpose = 'pairing' | 'invitation' | 'setup';

/** The row goes when the code is used. */
@Entity('one_time_codes')
@Index('one_time_codes_hash', ['hash'], { unique: true })
export class OneTimeCode {
  @PrimaryColumn('text') id!: string;
  @Column('text') hash!: string;
  @Column('text') purpose!: CodePurpose;
  @Column('text') userId!: string;
  /** The name that a paired runner gets, if it is not the runner's to choose. */
  @Column('text', { nullable: true }) clientId!: string | null;
  @TimeColumn() createdAt!: number;
  @TimeColumn() expiresAt!: number;
}
