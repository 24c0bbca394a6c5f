import { column } from '@farhand/database';
import { type MigrationInterface, type QueryRunner, Table, type TableOptions } from 'typeorm';

const TABLES: TableOptions[] = [
  {
    name: 'session_reviews',
    columns: [
      column.text('id', { isPrimary: true }),
      column.text('sessionId'),
      column.text('fingerprint'),
      column.json('paths'),
      column.json('progress'),
      column.time('updatedAt'),
    ],
    indices: [{ name: 'session_reviews_source', columnNames: ['sessionId', 'fingerprint'], isUnique: true }],
  },
  {
    name: 'sealed_diffs',
    columns: [
      column.text('id', { isPrimary: true }),
      column.text('projectKey'),
      column.text('sessionId'),
      column.text('baseline'),
      column.text('fingerprint'),
      column.json('changes'),
      column.json('sections'),
      column.boolean('truncated'),
      column.time('sealedAt'),
    ],
    indices: [{ name: 'sealed_diffs_session', columnNames: ['sessionId'] }],
  },
];

export class Review1798200000005 implements MigrationInterface {
  async up(queries: QueryRunner): Promise<void> {
    for (const table of TABLES) await queries.createTable(new Table(table));
  }

  async down(queries: QueryRunner): Promise<void> {
    for (const { name } of TABLES) await queries.dropTable(name);
  }
}
