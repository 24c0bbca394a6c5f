import { TimeColumn } from '@farhand/database';
import { Column, Entity, Index, PrimaryColumn } from 'typeorm';

@Entity('sessions')
@Index('sessions_project', ['projectKey', 'createdAt'])
@Index('sessions_activity', ['ownerId', 'lastActiveAt'])
export class Session {
  @PrimaryColumn('text') id!: string;
  @Column('text') ownerId!: string;
  @Column('text', { nullable: true }) projectKey!: string | null;
  @Column('text') title!: string;
  /** What was asked, redacted: the first instruction, then the latest ones. */
  @Column('simple-json') instructions!: string[];
  @Column('boolean') closed!: boolean;
  @Column('boolean') denyWrite!: boolean;
  @Column('boolean') denyShell!: boolean;
  @TimeColumn() createdAt!: number;
  @TimeColumn() lastActiveAt!: number;
}
