import { column } from '@farhand/database';
import { type MigrationInterface, type QueryRunner, Table, type TableOptions } from 'typeorm';

const key = { isPrimary: true };
const nullable = { isNullable: true };

const TABLES: TableOptions[] = [
  {
    name: 'jobs',
    columns: [
      column.text('id', key),
      column.text('ownerId'),
      column.text('projectKey'),
      column.text('runnerKey'),
      column.text('sessionId', nullable),
      column.text('tool'),
      column.text('summary'),
      column.text('commandDigest'),
      column.text('purpose', nullable),
      column.json('expectation'),
      column.boolean('accepted'),
      column.text('status'),
      column.integer('timeoutSecs', nullable),
      column.integer('exitCode', nullable),
      column.text('signal', nullable),
      column.text('problem', nullable),
      column.text('sourceBefore', nullable),
      column.text('sourceAfter', nullable),
      column.time('createdAt'),
      column.time('startedAt', nullable),
      column.time('endedAt', nullable),
    ],
    indices: [
      { name: 'jobs_of_owner', columnNames: ['ownerId', 'createdAt'] },
      { name: 'jobs_of_project', columnNames: ['projectKey', 'createdAt'] },
      { name: 'jobs_of_session', columnNames: ['sessionId'] },
      { name: 'jobs_of_runner', columnNames: ['runnerKey', 'status'] },
    ],
  },
  {
    name: 'job_wake_ups',
    columns: [column.text('id', key), column.text('jobId'), column.text('ownerId'), column.text('sessionId', nullable)],
  },
];

export class Jobs1798200000003 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    for (const table of TABLES) await runner.createTable(new Table(table));
  }

  async down(runner: QueryRunner): Promise<void> {
    for (const { name } of TABLES) await runner.dropTable(name);
  }
}
