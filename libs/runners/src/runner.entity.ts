import { TimeColumn } from '@farhand/database';
import type { RunnerFacts } from '@farhand/protocol';
import { Column, Entity, Index, PrimaryColumn } from 'typeorm';

/** A runner is its owner plus its client id, so nobody's connection can replace another owner's. */
@Entity('runners')
@Index('runners_identity', ['ownerId', 'clientId'], { unique: true })
export class Runner {
  @PrimaryColumn('text') key!: string;
  @Column('text') ownerId!: string;
  @Column('text') clientId!: string;
  @Column('simple-json') facts!: RunnerFacts;
  /** Counts its connections, so that replicas agree on which is the latest. */
  @Column('integer', { default: 0 }) epoch!: number;
  @TimeColumn() lastSeenAt!: number;
}
