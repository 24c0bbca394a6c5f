import { TimeColumn } from '@farhand/database';
import { Column, Entity, Index, PrimaryGeneratedColumn } from 'typeorm';

export const OUTCOMES = ['ok', 'failed', 'denied', 'pending'] as const;
export type Outcome = (typeof OUTCOMES)[number];

/** One thing that was done or refused. It holds names and ids: never a credential, a command or a file's content. */
@Entity('audit_entries')
@Index('audit_by_actor', ['actor', 'id'])
@Index('audit_by_action', ['action', 'id'])
@Index('audit_by_project', ['project', 'id'])
@Index('audit_by_time', ['at'])
export class AuditEntry {
  @PrimaryGeneratedColumn() id!: number;
  @TimeColumn() at!: number;
  /** Null for a caller whom the server did not recognise. */
  @Column('text', { nullable: true }) actor!: string | null;
  /** The token or the OAuth grant that the actor presented. */
  @Column('text', { nullable: true }) credentialId!: string | null;
  @Column('text', { nullable: true }) address!: string | null;
  @Column('text') action!: string;
  @Column('text') outcome!: Outcome;
  @Column('text', { nullable: true }) errorKind!: string | null;
  @Column('text', { nullable: true }) project!: string | null;
  @Column('text', { nullable: true }) sessionId!: string | null;
  @Column('text', { nullable: true }) target!: string | null;
  @Column('text', { nullable: true }) detail!: string | null;
}
