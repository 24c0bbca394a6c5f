import { TimeColumn } from '@farhand/database';
import { Column, Entity, Index, PrimaryColumn } from 'typeorm';
import type { RunState } from './run-state.js';

export const RUN_STATUSES = ['active', 'blocked', 'completed'] as const;
type RunStatus = (typeof RUN_STATUSES)[number];

/** What workflow-server calls a session. The columns beside `state` are those by which runs are looked up. */
@Entity('workflow_runs')
@Index('workflow_runs_slug', ['ownerId', 'place', 'slug'])
@Index('workflow_runs_project', ['projectKey', 'updatedAt'])
@Index('workflow_runs_session', ['sessionId'])
export class WorkflowRun {
  /** The `session_index`. It grants nothing. */
  @PrimaryColumn('text') id!: string;
  @Column('text') ownerId!: string;
  @Column('text') workflowId!: string;
  @Column('text') version!: string;
  @Column('text') status!: RunStatus;
  @Column('boolean') waitsForPerson!: boolean;
  @Column('text', { nullable: true }) parentId!: string | null;
  /** Where its planning folder is, within which a slug names it. */
  @Column('text') place!: string;
  @Column('text', { nullable: true }) slug!: string | null;
  @Column('text', { nullable: true }) projectKey!: string | null;
  @Column('text', { nullable: true }) sessionId!: string | null;
  /** The server hands out its steps, through `workflow_step`. */
  @Column('boolean') stepped!: boolean;
  /** Of the project's own definitions, as the run found them. */
  @Column('text', { nullable: true }) sourceDigest!: string | null;
  /** Signs its trace tokens. */
  @Column('text') secret!: string;
  @Column('simple-json') state!: RunState;
  @Column('integer') eventCount!: number;
  @TimeColumn() createdAt!: number;
  @TimeColumn() updatedAt!: number;
}
