import { TimeColumn } from '@farhand/database';
import type { ChangeList, DiffResult } from '@farhand/protocol';
import { Column, Entity, Index, PrimaryColumn } from 'typeorm';

/** A session's diff as it stood at one fingerprint. Its content never changes. */
@Entity('sealed_diffs')
@Index('sealed_diffs_session', ['sessionId'])
export class SealedDiff {
  @PrimaryColumn('text') id!: string;
  @Column('text') projectKey!: string;
  @Column('text') sessionId!: string;
  @Column('text') baseline!: string;
  @Column('text') fingerprint!: string;
  @Column('simple-json') changes!: ChangeList;
  @Column('simple-json') sections!: DiffResult['sections'];
  /** The diff was longer than what is kept. */
  @Column('boolean') truncated!: boolean;
  /** When it was last asked for, as the source may leave a fingerprint and return to it. */
  @TimeColumn() sealedAt!: number;
}
