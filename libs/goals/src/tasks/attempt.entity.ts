import { TimeColumn } from '@farhand/database';
import { Column, Entity, Index, PrimaryColumn } from 'typeorm';

export const ATTEMPT_STATES = ['active', 'expired', 'succeeded', 'failed'] as const;
type AttemptState = (typeof ATTEMPT_STATES)[number];

/** One agent's lease on a task. */
@Entity('task_attempts')
@Index('task_attempts_owner', ['ownerId', 'state'])
export class Attempt {
  @PrimaryColumn('text') id!: string;
  @Column('text') ownerId!: string;
  @Column('text') taskId!: string;
  @Column('text') agentId!: string;
  /** Counts the task's attempts. Only the highest can be active. */
  @Column('integer') fence!: number;
  @Column('text') state!: AttemptState;
  /** A provider's job holds the lease for as long as it runs. */
  @TimeColumn() leaseExpiresAt!: number;
  /** Set once. */
  @Column('text', { nullable: true }) route!: 'chat' | 'runner' | null;
  /** The chat is known to have received it. */
  @Column('boolean') delivered!: boolean;
  @Column('text', { nullable: true }) providerId!: string | null;
  @Column('text', { nullable: true }) projectKey!: string | null;
  @Column('text', { nullable: true }) completionKey!: string | null;
  @Column('text', { nullable: true }) result!: string | null;
  @Column('text', { nullable: true }) reason!: string | null;

  /** Names a provider's job, so that the attempt can only ever start one. */
  get effectId(): string {
    return this.id.slice(-16);
  }
}
