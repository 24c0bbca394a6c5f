import { Column, Entity, PrimaryColumn } from 'typeorm';

/** What one agent's context has been sent in one run. */
@Entity('workflow_contexts')
export class AgentContext {
  @PrimaryColumn('text') runId!: string;
  @PrimaryColumn('text') agentId!: string;
  @Column('simple-json') hashes!: string[];
  @Column('simple-json') activities!: string[];
  @Column('integer') characters!: number;
}
