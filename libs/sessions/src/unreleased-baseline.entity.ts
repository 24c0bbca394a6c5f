import { TimeColumn } from '@farhand/database';
import { Column, Entity, Index, PrimaryColumn } from 'typeorm';

/** A closed session whose runner has yet to let go of its opening snapshot. It outlives a session that is deleted. */
@Entity('unreleased_baselines')
@Index('unreleased_baselines_runner', ['runnerKey'])
export class UnreleasedBaseline {
  /** The session's. */
  @PrimaryColumn('text') id!: string;
  @Column('text') runnerKey!: string;
  @Column('text') localId!: string;
  @Column('text') root!: string;
  @TimeColumn({ nullable: true }) createdAt!: number;
}
