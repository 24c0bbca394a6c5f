import { TimeColumn } from '@farhand/database';
import { DomainError } from '@farhand/protocol';
import { Column, Entity, Index, PrimaryColumn } from 'typeorm';

export const LIFECYCLES = ['active', 'completed', 'cancelled'] as const;
export type Lifecycle = (typeof LIFECYCLES)[number];

export const STEP_STATUSES = ['pending', 'in_progress', 'completed'] as const;

interface Step {
  id: string;
  title: string;
  status: (typeof STEP_STATUSES)[number];
}

const MAX_LINKS = 64;
const CHECKPOINTS_KEPT = 20;

@Entity('goals')
@Index('goals_owner', ['ownerId', 'updatedAt'])
export class Goal {
  @PrimaryColumn('text') id!: string;
  @Column('text') ownerId!: string;
  @Column('text') title!: string;
  @Column('text') objective!: string;
  /** Title and objective, folded, since databases disagree on letter case beyond ASCII. */
  @Column('text') searchText!: string;
  /** For people and models to judge. The server never evaluates them. */
  @Column('simple-json') conditions!: string[];
  @Column('simple-json') steps!: Step[];
  /** Oldest first. */
  @Column('simple-json') checkpoints!: { summary: string; at: number }[];
  @Column('simple-array') sessionIds!: string[];
  @Column('simple-array') taskIds!: string[];
  @Column('text', { nullable: true }) controllerId!: string | null;
  @Column('text') lifecycle!: Lifecycle;
  @Column('text', { nullable: true }) terminalReason!: string | null;
  @Column('integer') revision!: number;
  @TimeColumn() updatedAt!: number;
  /** Set a week before it expires. */
  @TimeColumn({ nullable: true }) deletesAt!: number | null;

  checkpoint(summary: string, completedIds: string[], currentId: string | undefined): void {
    const refuse = (cause: string): DomainError =>
      new DomainError(
        'invalid_arguments',
        cause,
        `Its steps are: ${this.steps.map(({ id }) => id).join(', ') || 'none'}.`,
      );
    const stepOf = (id: string): Step => {
      const step = this.steps.find((candidate) => candidate.id === id);
      if (!step) throw refuse(`The goal has no step ${id}.`);
      return step;
    };
    for (const id of completedIds) stepOf(id).status = 'completed';
    if (currentId !== undefined) {
      const current = stepOf(currentId);
      if (current.status === 'completed') throw refuse(`${currentId} is completed, and a step never goes back.`);
      for (const step of this.steps) if (step.status === 'in_progress') step.status = 'pending';
      current.status = 'in_progress';
    }
    this.checkpoints = [...this.checkpoints, { summary, at: Date.now() }].slice(-CHECKPOINTS_KEPT);
  }

  end(lifecycle: Exclude<Lifecycle, 'active'>, reason: string | undefined): void {
    const open = this.steps.filter(({ status }) => status !== 'completed').map(({ id }) => id);
    if (lifecycle === 'completed' && open.length > 0) {
      const cause = `These steps are open: ${open.join(', ')}.`;
      throw new DomainError('goal_plan_incomplete', cause, 'Complete them with checkpoint_goal, or cancel the goal.');
    }
    this.lifecycle = lifecycle;
    this.terminalReason = reason ?? null;
  }

  link(list: 'sessionIds' | 'taskIds', id: string): void {
    if (this[list].includes(id)) return;
    if (this.sessionIds.length + this.taskIds.length >= MAX_LINKS)
      throw new DomainError('too_large', `The goal has ${MAX_LINKS} links.`, 'Go on in a new goal.');
    this[list].push(id);
  }
}
