import { TimeColumn } from '@farhand/database';
import { Column, Entity, PrimaryColumn } from 'typeorm';

/** What a write under an idempotency key came to. It is never pruned, since goals outlast any chat. */
@Entity('goal_receipts')
export class Receipt {
  @PrimaryColumn('text') ownerId!: string;
  @PrimaryColumn('text') tool!: string;
  @PrimaryColumn('text') key!: string;
  @Column('text') digest!: string;
  @Column('text') result!: string;
  @TimeColumn({ nullable: true }) createdAt!: number;
}
