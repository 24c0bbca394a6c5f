import { TimeColumn } from '@farhand/database';
import type { FileDescription } from '@farhand/protocol';
import { Column, Entity, PrimaryColumn } from 'typeorm';

/** The files that a session's latest finish named as its outputs, as they were then. */
@Entity('output_receipts')
export class OutputReceipt {
  @PrimaryColumn('text') sessionId!: string;
  @Column('simple-json') files!: FileDescription[];
  @TimeColumn() observedAt!: number;
}
