import { Column, Entity, PrimaryColumn } from 'typeorm';

@Entity('passwords')
export class Password {
  @PrimaryColumn('text')
  userId!: string;

  @Column('text')
  hash!: string;
}
