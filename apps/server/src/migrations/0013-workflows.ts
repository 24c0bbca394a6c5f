import { column } from '@farhand/database';
import { type MigrationInterface, type QueryRunner, Table, type TableOptions } from 'typeorm';

const TABLES: TableOptions[] = [
  {
    name: 'workflow_runs',
    columns: [
      column.text('id', { isPrimary: true }),
      column.text('ownerId'),
      column.text('workflowId'),
      column.text('version'),
      column.text('status'),
      column.boolean('waitsForPerson'),
      column.text('parentId', { isNullable: true }),
      column.text('place'),
      column.text('slug', { isNullable: true }),
      column.text('projectKey', { isNullable: true }),
      column.text('sessionId', { isNullable: true }),
      column.boolean('stepped'),
      column.text('sourceDigest', { isNullable: true }),
      column.text('secret'),
      column.json('state'),
      column.integer('eventCount'),
      column.time('createdAt'),
      column.time('updatedAt'),
    ],
    indices: [
      { name: 'workflow_runs_slug', columnNames: ['ownerId', 'place', 'slug'] },
      { name: 'workflow_runs_project', columnNames: ['projectKey', 'updatedAt'] },
      { name: 'workflow_runs_session', columnNames: ['sessionId'] },
    ],
  },
  {
    name: 'workflow_events',
    columns: [
      column.text('runId', { isPrimary: true }),
      column.integer('number', { isPrimary: true }),
      column.text('type'),
      column.json('data'),
      column.time('at'),
    ],
  },
  {
    name: 'workflow_contexts',
    columns: [
      column.text('runId', { isPrimary: true }),
      column.text('agentId', { isPrimary: true }),
      column.json('hashes'),
      column.json('activities'),
      column.integer('characters'),
    ],
  },
  { name: 'workflow_sources', columns: [column.text('digest', { isPrimary: true }), column.json('files')] },
];

export class Workflows1798200000013 implements MigrationInterface {
  async up(queries: QueryRunner): Promise<void> {
    for (const table of TABLES) await queries.createTable(new Table(table));
  }

  async down(queries: QueryRunner): Promise<void> {
    for (const { name } of TABLES) await queries.dropTable(name);
  }
}
