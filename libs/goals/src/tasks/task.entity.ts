import { TimeColumn } from '@farhand/database';
import { DomainError } from '@farhand/protocol';
import { Column, Entity, Index, PrimaryColumn } from 'typeorm';

export const TASK_STATES = ['ready', 'active', 'succeeded', 'failed'] as const;
export type TaskState = (typeof TASK_STATES)[number];

@Entity('tasks')
@Index('tasks_owner', ['ownerId', 'createdAt'])
export class Task {
  @PrimaryColumn('text') id!: string;
  @Column('text') ownerId!: string;
  @Column('text') title!: string;
  @Column('text') instruction!: string;
  @Column('text', { nullable: true }) assigneeId!: string | null;
  /** The only project that a provider may run it in. Naming one grants nothing there. */
  @Column('text', { nullable: true }) projectKey!: string | null;
  @Column('text', { nullable: true }) projectId!: string | null;
  @Column('text') state!: TaskState;
  @Column('text', { nullable: true }) latestAttemptId!: string | null;
  @TimeColumn() createdAt!: number;
  @TimeColumn({ nullable: true }) updatedAt!: number;
  /** Set a week before it expires. */
  @TimeColumn({ nullable: true }) deletesAt!: number | null;

  requireReady(): void {
    if (this.state === 'ready') return;
    const next = this.state === 'active' ? 'Wait for its attempt to end or expire.' : 'Create a new task.';
    throw new DomainError('task_not_ready', `That task ${this.state === 'active' ? 'is' : 'has'} ${this.state}.`, next);
  }
}
