import { TimeColumn } from '@farhand/database';
import { Column, Entity, Index, PrimaryColumn } from 'typeorm';

@Entity('sessions')
@Index('sessions_project', ['projectKey', 'createdAt'])
@Index('sessions_activity', ['ownerId', 'lastActiveAt'])
@Index('sessions_age', ['lastActiveAt'])
@Index('sessions_recent', ['projectKey', 'lastActiveAt'])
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
  @Column('boolean', { default: () => 'false' }) awaitsAck!: boolean;
  @Column('text', { nullable: true }) defaultCwd!: string | null;
  @Column('text', { nullable: true }) defaultShell!: 'sh' | 'bash' | null;
  /** The others whose agents changed files or ran commands in it. */
  @Column('simple-json', { default: '[]' }) helperIds!: string[];
  @TimeColumn() createdAt!: number;
  @TimeColumn() lastActiveAt!: number;
  /** When its end was announced. A later call in it withdraws that. */
  @TimeColumn({ nullable: true }) warnedAt!: number | null;
  @Column('boolean', { default: () => 'false' }) closedAsIdle!: boolean;
}
