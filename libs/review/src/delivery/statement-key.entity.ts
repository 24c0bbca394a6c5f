import { Column, Entity, PrimaryColumn } from 'typeorm';

/** The Ed25519 key that signs statements. It is in the database so that replicas share it, and a backup keeps it. */
@Entity('statement_keys')
export class StatementKey {
  @PrimaryColumn('integer') id!: number;
  /** In PEM. */
  @Column('text') privateKey!: string;
}
