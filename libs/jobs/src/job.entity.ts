import { TimeColumn } from '@farhand/database';
import { ACTIVE_JOB_STATUSES, type JobStatus, type Obstacle, isTerminal } from '@farhand/protocol';
import type { Expectation } from '@farhand/tooling';
import { Column, Entity, Index, PrimaryColumn } from 'typeorm';

export const PURPOSES = [
  'validation',
  'test',
  'build',
  'format',
  'release',
  'diagnostic',
  'operation',
  'other',
] as const;
export type Purpose = (typeof PURPOSES)[number];

/** The server's own word, which yields to a runner's: one that was displaced by another of its name may still have the job. */
export const FORGOTTEN = { status: 'lost', problem: 'The runner no longer has a record of it.' } as const;

type FailureKind = 'command_exit_nonzero' | 'spawn_failed' | 'timeout' | 'job_stopped' | 'outcome_unknown';

/** What the server knows of a command. Its output stays on the runner. */
@Entity('jobs')
@Index('jobs_of_owner', ['ownerId', 'createdAt'])
@Index('jobs_of_project', ['projectKey', 'createdAt'])
@Index('jobs_of_session', ['sessionId'])
@Index('jobs_of_runner', ['runnerKey', 'status'])
export class Job {
  @PrimaryColumn('text') id!: string;
  @Column('text') ownerId!: string;
  @Column('text') projectKey!: string;
  @Column('text') runnerKey!: string;
  @Column('text', { nullable: true }) sessionId!: string | null;
  @Column('text') tool!: string;
  /** The command, redacted and cut. */
  @Column('text') summary!: string;
  /** The same for two runs of the same command. */
  @Column('text') commandDigest!: string;
  @Column('text', { nullable: true }) purpose!: Purpose | null;
  @Column('simple-json') expectation!: Expectation;
  /** Whether the runner has been heard to have the job. Until then `status` is the server's own word. */
  @Column('boolean') accepted!: boolean;
  @Column('text') status!: JobStatus;
  @Column('integer', { nullable: true }) timeoutSecs!: number | null;
  @Column('integer', { nullable: true }) exitCode!: number | null;
  @Column('text', { nullable: true }) signal!: string | null;
  @Column('text', { nullable: true }) problem!: string | null;
  @Column('simple-json', { nullable: true }) obstacle!: Obstacle | null;
  @Column('text', { nullable: true }) destroyed!: string | null;
  @Column('text', { nullable: true }) sourceBefore!: string | null;
  @Column('text', { nullable: true }) sourceAfter!: string | null;
  @TimeColumn() createdAt!: number;
  @TimeColumn({ nullable: true }) startedAt!: number | null;
  @TimeColumn({ nullable: true }) endedAt!: number | null;

  get isFinished(): boolean {
    return isTerminal(this.status);
  }

  /** Another runner of that name may have been asked, so the job's real end can still come. */
  get isForgotten(): boolean {
    return this.problem === FORGOTTEN.problem;
  }

  get failureKind(): FailureKind | undefined {
    switch (this.status) {
      case 'failed':
        return this.exitCode === null ? 'spawn_failed' : 'command_exit_nonzero';
      case 'timed_out':
        return 'timeout';
      case 'stopped':
      case 'cancelled':
        return 'job_stopped';
      case 'lost':
        return 'outcome_unknown';
      default:
        return undefined;
    }
  }

  /** Answers and events can overtake each other, so a job only ever moves forward. */
  canBecome(status: JobStatus): boolean {
    return !this.accepted || this.isForgotten || stage(status) > stage(this.status);
  }
}

function stage(status: JobStatus): number {
  return isTerminal(status) ? Infinity : ACTIVE_JOB_STATUSES.findIndex((active) => active === status);
}
