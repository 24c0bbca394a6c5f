import { TimeColumn } from '@farhand/database';
import { Column, Entity, PrimaryColumn } from 'typeorm';

/** An announcement that its receiver has not yet taken. */
@Entity('webhook_deliveries')
export class Delivery {
  @PrimaryColumn('text') id!: string;
  @Column('text') webhookId!: string;
  @Column('text') body!: string;
  @Column('integer') attempts!: number;
  @TimeColumn() dueAt!: number;
}
