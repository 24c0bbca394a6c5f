import { TimeColumn } from '@farhand/database';
import { Column, Entity, Index, PrimaryColumn } from 'typeorm';

/** One browser in which a person is signed in. */
@Entity('sign_ins')
export class SignIn {
  /** The token itself is only in the cookie. */
  @PrimaryColumn('text')
  tokenHash!: string;

  @Index('sign_ins_user')
  @Column('text')
  userId!: string;

  @TimeColumn()
  expiresAt!: number;
}
