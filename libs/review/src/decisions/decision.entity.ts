import { TimeColumn } from '@farhand/database';
import { Column, Entity, Index, PrimaryColumn } from 'typeorm';

/** A person's judgement of a session's changes, which holds only for the source that they saw. */
@Entity('review_decisions')
@Index('review_decisions_session', ['sessionId', 'decidedAt'])
export class Decision {
  @PrimaryColumn('text') id!: string;
  @Column('text') sessionId!: string;
  @Column('text') fingerprint!: string;
  /** The number of the one that they saw. Under the first stored format, changes could be requested of none. */
  @Column('integer', { nullable: true }) revision!: number | null;
  @Column('text') verdict!: 'accepted' | 'changes_requested';
  @Column('text') reviewer!: string;
  /** In base64. */
  @Column('text', { nullable: true, select: false }) patch?: string | null;
  @Column('boolean') hasPatch!: boolean;
  /** The paths that the reviewer left out. */
  @Column('simple-json', { default: '[]' }) leftOut!: string[];
  /** Chosen files that the patch cannot hold. */
  @Column('simple-json') omitted!: string[];
  @TimeColumn() decidedAt!: number;
}
