import { TimeColumn } from '@farhand/database';
import { Column, Entity, Index, PrimaryColumn } from 'typeorm';

/** A name that tasks are assigned to. It is no credential. */
@Entity('agents')
@Index('agents_handle', ['ownerId', 'handle'], { unique: true })
export class Agent {
  @PrimaryColumn('text') id!: string;
  @Column('text') ownerId!: string;
  @Column('text') handle!: string;
  @Column('text') displayName!: string;
  /** The mounted App that last offered its chat for this agent. Each new one raises the generation. */
  @Column('text', { nullable: true }) endpointId!: string | null;
  @Column('integer') generation!: number;
  @TimeColumn({ nullable: true }) endpointExpiresAt!: number | null;
}
