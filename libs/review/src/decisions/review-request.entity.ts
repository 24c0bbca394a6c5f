import { TimeColumn } from '@farhand/database';
import { Column, Entity, Index, PrimaryColumn } from 'typeorm';

/** A session that was finished, and that no person has judged since. */
@Entity('review_requests')
@Index('review_requests_project', ['projectKey'])
export class ReviewRequest {
  @PrimaryColumn('text') sessionId!: string;
  @Column('text') projectKey!: string;
  @Column('text') fingerprint!: string;
  @Column('integer', { default: 0 }) revision!: number;
  /** Webhooks hear of a source once, and not while its work has failed. */
  @Column('boolean', { default: () => 'true' }) isAnnounced!: boolean;
  @TimeColumn() requestedAt!: number;
}
