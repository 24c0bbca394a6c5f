import { TimeColumn } from '@farhand/database';
import { Column, Entity, PrimaryColumn } from 'typeorm';

/** `call`s are the trace, `usage` the token accounts, and the rest the history. */
export type EventType =
  | 'call'
  | 'usage'
  | 'started'
  | 'resumed'
  | 'activity_entered'
  | 'activity_reported'
  | 'activity_outcome'
  | 'activity_exited'
  | 'progress_published'
  | 'worktree_opened'
  | 'steps_done'
  | 'variables_set'
  | 'checkpoint_asked'
  | 'checkpoint_answered'
  | 'answer_withdrawn'
  | 'child_started'
  | 'child_completed'
  | 'violation'
  | 'completed';

@Entity('workflow_events')
export class RunEvent {
  @PrimaryColumn('text') runId!: string;
  @PrimaryColumn('integer') number!: number;
  @Column('text') type!: EventType;
  @Column('simple-json') data!: { activity?: string; agent_id?: string } & Record<string, unknown>;
  @TimeColumn() at!: number;
}
