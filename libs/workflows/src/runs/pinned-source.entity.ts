import { Column, Entity, PrimaryColumn } from 'typeorm';

/** A project's definitions at one moment. A run keeps to these, since its agent can edit the project's own. */
@Entity('workflow_sources')
export class PinnedSource {
  @PrimaryColumn('text') digest!: string;
  @Column('simple-json') files!: [string, string][];
}
