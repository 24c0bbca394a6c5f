import { column } from '@farhand/database';
import { type MigrationInterface, type QueryRunner, Table, type TableColumnOptions, type TableOptions } from 'typeorm';

const keys = (...names: string[]): TableColumnOptions[] => names.map((name) => column.text(name, { isPrimary: true }));
const texts = (...names: string[]): TableColumnOptions[] => names.map((name) => column.text(name));
const optional = (...names: string[]): TableColumnOptions[] =>
  names.map((name) => column.text(name, { isNullable: true }));

const TABLES: TableOptions[] = [
  { name: 'goal_receipts', columns: [...keys('ownerId', 'tool', 'key'), ...texts('digest', 'result')] },
  {
    name: 'agents',
    columns: [
      ...keys('id'),
      ...texts('ownerId', 'handle', 'displayName'),
      ...optional('endpointId'),
      column.integer('generation'),
      column.time('endpointExpiresAt', { isNullable: true }),
    ],
    indices: [{ name: 'agents_handle', columnNames: ['ownerId', 'handle'], isUnique: true }],
  },
  {
    name: 'goals',
    columns: [
      ...keys('id'),
      ...texts('ownerId', 'title', 'objective', 'searchText', 'conditions', 'steps', 'checkpoints'),
      ...texts('sessionIds', 'taskIds', 'lifecycle'),
      ...optional('controllerId', 'terminalReason'),
      column.integer('revision'),
      column.time('updatedAt'),
    ],
    indices: [{ name: 'goals_owner', columnNames: ['ownerId', 'updatedAt'] }],
  },
  {
    name: 'tasks',
    columns: [
      ...keys('id'),
      ...texts('ownerId', 'title', 'instruction', 'state'),
      ...optional('assigneeId', 'projectKey', 'projectId', 'latestAttemptId'),
      column.time('createdAt'),
    ],
    indices: [{ name: 'tasks_owner', columnNames: ['ownerId', 'createdAt'] }],
  },
  {
    name: 'task_attempts',
    columns: [
      ...keys('id'),
      ...texts('ownerId', 'taskId', 'agentId', 'state'),
      ...optional('route', 'providerId', 'projectKey', 'completionKey', 'result', 'reason'),
      column.integer('fence'),
      column.boolean('delivered'),
      column.time('leaseExpiresAt'),
    ],
    indices: [{ name: 'task_attempts_owner', columnNames: ['ownerId', 'state'] }],
  },
  { name: 'workbench_settings', columns: [...keys('ownerId'), ...texts('displayName')] },
];

export class Goals1798200000010 implements MigrationInterface {
  async up(schema: QueryRunner): Promise<void> {
    for (const table of TABLES) await schema.createTable(new Table(table));
  }

  async down(schema: QueryRunner): Promise<void> {
    for (const { name } of TABLES) await schema.dropTable(name);
  }
}
