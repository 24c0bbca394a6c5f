import { TimeColumn } from '@farhand/database';
import { Column, Entity, Index, PrimaryColumn } from 'typeorm';

/** A person's judgement of a session's changes, which holds only for the source that they saw. */
@Entity('review_decisions')
@Index('review_decisions_session', ['sessionId', 'decidedAt'])
export class Decision {
  @PrimaryColumn('text') id!: string;
  @Column('text') sessionId!: string;
  @Column('text') fingerprint!: string;
  @Column('text') verdict!: 'accepted' | 'changes_requested';
  @Column('text') reviewer!: string;
  /** In base64. */
  @Column('text', { nullable: true, select: false }) patch?: string | null;
  @Column('boolean') hasPatch!: boolean;
  /** Changed files that the patch and the commit leave out. */
  @Column('simple-json') omitted!: string[];
  @Column('text', { nullable: true }) branch!: string | null;
  @Column('text', { nullable: true }) commit!: string | null;
  @TimeColumn() decidedAt!: number;
}
