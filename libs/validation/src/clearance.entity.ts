import { TimeColumn } from '@farhand/database';
import { Column, Entity, PrimaryColumn } from 'typeorm';

/** A person's word that one change to a session's tests or checks is intended. */
@Entity('clearances')
export class Clearance {
  @PrimaryColumn('text') sessionId!: string;
  @PrimaryColumn('text') key!: string;
  @Column('text') reviewer!: string;
  @TimeColumn() clearedAt!: number;
}
