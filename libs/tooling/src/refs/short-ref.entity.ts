import { Column, Entity, Index, PrimaryColumn } from 'typeorm';

@Entity('short_refs')
@Index('short_refs_target', ['ownerId', 'kind', 'target'], { unique: true })
export class ShortRef {
  @PrimaryColumn('text') ownerId!: string;
  @PrimaryColumn('text') kind!: string;
  @PrimaryColumn('integer') number!: number;
  @Column('text') target!: string;
}
