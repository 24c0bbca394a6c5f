import { TimeColumn } from '@farhand/database';
import type { Effect } from '@farhand/tooling';
import { Column, Entity, PrimaryColumn } from 'typeorm';

/** One call in a session's ledger. It holds no argument but a short redacted subject, and no output. */
@Entity('session_events')
export class SessionEvent {
  @PrimaryColumn('text') sessionId!: string;
  /** Counts from 1, and goes on counting as old events are dropped. */
  @PrimaryColumn('integer') number!: number;
  @Column('text', { nullable: true }) actor!: string | null;
  @Column('text') tool!: string;
  @Column('text') effect!: Effect;
  @Column('text', { nullable: true }) subject!: string | null;
  @Column('text', { nullable: true }) errorKind!: string | null;
  @Column('text', { nullable: true }) assertionName!: string | null;
  /** The error kind that the caller expected, or `any`. */
  @Column('text', { nullable: true }) expectedFailure!: string | null;
  @TimeColumn() at!: number;
  @Column('integer') durationMs!: number;
}
