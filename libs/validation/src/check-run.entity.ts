import type { PlannedCheck, StepResult } from '@farhand/protocol';
import { Column, Entity, Index, PrimaryColumn } from 'typeorm';

/** What a session keeps of a check, beside its job's own row. It holds names and counts, and none of the output. */
@Entity('check_runs')
export class CheckRun {
  @PrimaryColumn('text')
  jobId!: string;

  @Index('check_runs_session')
  @Column('text')
  sessionId!: string;

  @Column('simple-json')
  planned!: PlannedCheck[];

  /** `null` until the job has ended and its report has been read. Empty if it left none. */
  @Column('simple-json', { nullable: true })
  results!: Omit<StepResult, 'problem'>[] | null;

  @Column('simple-json', { nullable: true })
  failedTests!: string[] | null;
}
