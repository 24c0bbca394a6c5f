import { TimeColumn } from '@farhand/database';
import { Column, Entity, PrimaryColumn } from 'typeorm';

@Entity('webhooks')
export class Webhook {
  @PrimaryColumn('text') id!: string;
  @Column('text') url!: string;
  /** It signs, so it cannot be stored as a hash. */
  @Column('text') secret!: string;
  /** Why the latest attempt failed, if it did. */
  @Column('text', { nullable: true }) lastProblem!: string | null;
  @TimeColumn({ nullable: true }) lastAttemptAt!: number | null;
  @TimeColumn() createdAt!: number;
}
