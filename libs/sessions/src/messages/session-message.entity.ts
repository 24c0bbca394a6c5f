import { TimeColumn } from '@farhand/database';
import { Column, Entity, Index, PrimaryColumn } from 'typeorm';

export const MESSAGE_KINDS = [
  'note',
  'proposal',
  'question',
  'answer',
  'decision',
  'risk',
  'progress',
  'guidance',
  'todo',
] as const;
export type MessageKind = (typeof MESSAGE_KINDS)[number];

export const PRIORITIES = ['low', 'normal', 'high'] as const;
export type Priority = (typeof PRIORITIES)[number];

@Entity('session_messages')
@Index('session_messages_order', ['sessionId', 'number'], { unique: true })
export class SessionMessage {
  @PrimaryColumn('text') id!: string;
  @Column('text') sessionId!: string;
  @Column('integer') number!: number;
  @Column('text') kind!: MessageKind;
  /** Redacted. */
  @Column('text') text!: string;
  @Column('simple-json') tags!: string[];
  @Column('text') priority!: Priority;
  @Column('text', { nullable: true }) replyTo!: string | null;
  @Column('text') author!: string;
  /** Written in the console, and not by the author's agent. */
  @Column('boolean') byPerson!: boolean;
  /** The session that the author was working in, if another. */
  @Column('text', { nullable: true }) authorSessionId!: string | null;
  /** Null for one that asks for no acknowledgement. */
  @Column('text', { nullable: true }) delivery!: 'due' | 'shown' | 'acknowledged' | null;
  @Column('boolean') resolved!: boolean;
  @Column('text', { nullable: true }) resolution!: string | null;
  /** The `delivery_key` that posted it or the `completion_key` that answered with it, and what was sent under that. */
  @Column('text', { nullable: true }) key!: string | null;
  @Column('text') digest!: string;
  @TimeColumn() createdAt!: number;
}
