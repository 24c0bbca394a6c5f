import { TimeColumn } from '@farhand/database';
import { Column, Entity, Index, PrimaryColumn } from 'typeorm';

@Entity('idempotency_records')
@Index('idempotency_records_age', ['createdAt'])
export class IdempotencyRecord {
  @PrimaryColumn('text') ownerId!: string;
  @PrimaryColumn('text') key!: string;
  @Column('text') requestHash!: string;
  @Column('text') effectId!: string;
  /** The first result as JSON. Null while the call runs, and for good if nobody learned how it ended. */
  @Column('text', { nullable: true }) result!: string | null;
  /** The replica on which the call is running. */
  @Column('text', { nullable: true }) runningOn!: string | null;
  @TimeColumn() createdAt!: number;
}
