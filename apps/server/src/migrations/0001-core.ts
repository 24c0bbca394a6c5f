import { column } from '@farhand/database';
import { type MigrationInterface, type QueryRunner, Table, type TableOptions } from 'typeorm';

const key = { isPrimary: true };
const nullable = { isNullable: true };

const TABLES: TableOptions[] = [
  {
    name: 'short_refs',
    columns: [
      column.text('ownerId', key),
      column.text('kind', key),
      column.integer('number', key),
      column.text('target'),
    ],
    indices: [{ name: 'short_refs_target', columnNames: ['ownerId', 'kind', 'target'], isUnique: true }],
  },
  {
    name: 'idempotency_records',
    columns: [
      column.text('ownerId', key),
      column.text('key', key),
      column.text('requestHash'),
      column.text('effectId'),
      column.text('result', nullable),
      column.time('createdAt'),
    ],
    indices: [{ name: 'idempotency_records_age', columnNames: ['createdAt'] }],
  },
  {
    name: 'runners',
    columns: [
      column.text('key', key),
      column.text('ownerId'),
      column.text('clientId'),
      column.json('facts'),
      column.time('lastSeenAt'),
    ],
    indices: [{ name: 'runners_identity', columnNames: ['ownerId', 'clientId'], isUnique: true }],
  },
  {
    name: 'projects',
    columns: [
      column.text('key', key),
      column.text('id'),
      column.text('ownerId'),
      column.text('runnerKey'),
      column.text('localId'),
      column.text('root'),
      column.text('name'),
      column.text('description', nullable),
      column.boolean('allowPatch'),
      column.json('worktree', nullable),
      column.boolean('retired'),
    ],
    indices: [
      { name: 'projects_identity', columnNames: ['runnerKey', 'localId', 'root'], isUnique: true },
      { name: 'projects_owner', columnNames: ['ownerId', 'localId'] },
    ],
  },
  {
    name: 'sessions',
    columns: [
      column.text('id', key),
      column.text('ownerId'),
      column.text('projectKey', nullable),
      column.text('title'),
      column.json('instructions'),
      column.boolean('closed'),
      column.boolean('denyWrite'),
      column.boolean('denyShell'),
      column.time('createdAt'),
      column.time('lastActiveAt'),
    ],
    indices: [
      { name: 'sessions_project', columnNames: ['projectKey', 'createdAt'] },
      { name: 'sessions_activity', columnNames: ['ownerId', 'lastActiveAt'] },
    ],
  },
  {
    name: 'output_receipts',
    columns: [column.text('sessionId', key), column.json('files'), column.time('observedAt')],
  },
  {
    name: 'session_events',
    columns: [
      column.text('sessionId', key),
      column.integer('number', key),
      column.text('tool'),
      column.text('effect'),
      column.text('subject', nullable),
      column.text('errorKind', nullable),
      column.text('assertionName', nullable),
      column.text('expectedFailure', nullable),
      column.time('at'),
      column.integer('durationMs'),
    ],
  },
];

export class Core1798200000001 implements MigrationInterface {
  async up(queries: QueryRunner): Promise<void> {
    for (const table of TABLES) await queries.createTable(new Table(table));
  }

  async down(queries: QueryRunner): Promise<void> {
    for (const { name } of TABLES) await queries.dropTable(name);
  }
}
