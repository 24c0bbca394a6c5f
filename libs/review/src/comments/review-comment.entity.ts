import { TimeColumn } from '@farhand/database';
import type { CommentPlace } from '@farhand/view-models';
import { Column, Entity, Index, PrimaryColumn } from 'typeorm';

/** What a person says of some lines of a revision. */
@Entity('review_comments')
@Index('review_comments_session', ['sessionId'])
export class ReviewComment {
  @PrimaryColumn('text') id!: string;
  @Column('text') sessionId!: string;
  @Column('integer') revision!: number;
  @Column('text') authorId!: string;
  @Column('text') author!: string;
  @Column('simple-json') place!: CommentPlace;
  @Column('simple-json') text!: string;
  /** The message that took it to the agent. A draft has none. */
  @Column('text', { nullable: true }) messageId!: string | null;
  @TimeColumn() createdAt!: number;
}
