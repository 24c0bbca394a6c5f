import { Column, Entity, PrimaryColumn } from 'typeorm';

@Entity('workbench_settings')
export class WorkbenchSettings {
  @PrimaryColumn('text') ownerId!: string;
  @Column('text') displayName!: string;
}
