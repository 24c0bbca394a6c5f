import { TimeColumn } from '@farhand/database';
import { Entity, PrimaryColumn } from 'typeorm';

/** One row: when a server that has default terms first ran on this database. */
@Entity('retention_start')
export class RetentionStart {
  @PrimaryColumn('integer') id!: number;
  @TimeColumn() at!: number;
}
