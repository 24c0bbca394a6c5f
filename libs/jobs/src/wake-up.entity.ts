import { Column, Entity, PrimaryColumn } from 'typeorm';

/** A wish to hear once that a job has ended. The row goes when it has been told. */
@Entity('job_wake_ups')
export class WakeUp {
  @PrimaryColumn('text') id!: string;
  @Column('text') jobId!: string;
  @Column('text') ownerId!: string;
  /** Without one, the owner's next result of any kind carries the news. */
  @Column('text', { nullable: true }) sessionId!: string | null;
}
