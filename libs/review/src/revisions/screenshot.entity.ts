import { TimeColumn } from '@farhand/database';
import { Column, Entity, Index, PrimaryColumn } from 'typeorm';

/** A picture of a page, which a session took for its reviewer. */
@Entity('screenshots')
@Index('screenshots_session', ['sessionId'])
export class Screenshot {
  @PrimaryColumn('text') id!: string;
  @Column('text') sessionId!: string;
  /** The first revision that shows it. Null until that is made. */
  @Column('integer', { nullable: true }) revision!: number | null;
  @Column('text') caption!: string;
  @Column('text') url!: string;
  /** Of the source when it was taken. */
  @Column('text') fingerprint!: string;
  /** A JPEG, in base64. */
  @Column('text') data!: string;
  @TimeColumn() takenAt!: number;
}
