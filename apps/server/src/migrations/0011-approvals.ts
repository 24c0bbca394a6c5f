import { column } from '@farhand/database';
import { type MigrationInterface, type QueryRunner, Table, type TableColumnOptions, type TableOptions } from 'typeorm';

const key = (name: string): TableColumnOptions => column.text(name, { isPrimary: true });
const texts = (...names: string[]): TableColumnOptions[] => names.map((name) => column.text(name));
const optional = (...names: string[]): TableColumnOptions[] =>
  names.map((name) => column.text(name, { isNullable: true }));

const TABLES: TableOptions[] = [
  {
    name: 'project_policies',
    columns: [key('projectKey'), ...texts('runnerKey', 'root', 'edits', 'commands'), column.boolean('secondPerson')],
    indices: [{ name: 'project_policies_runner', columnNames: ['runnerKey'] }],
  },
  {
    name: 'approvals',
    columns: [
      key('id'),
      ...texts('ownerId', 'principal', 'profile', 'projectKey', 'projectKeys', 'tool', 'summary', 'arguments'),
      ...texts('digest', 'state'),
      ...optional('sessionId', 'result', 'answeredBy', 'note'),
      column.time('createdAt'),
      column.time('expiresAt'),
    ],
    indices: [
      { name: 'approvals_project', columnNames: ['projectKey', 'state'] },
      { name: 'approvals_owner', columnNames: ['ownerId', 'state'] },
      { name: 'approvals_age', columnNames: ['expiresAt'] },
    ],
  },
  {
    name: 'review_requests',
    columns: [key('sessionId'), ...texts('projectKey', 'fingerprint'), column.time('requestedAt')],
    indices: [{ name: 'review_requests_project', columnNames: ['projectKey'] }],
  },
  {
    name: 'review_decisions',
    columns: [
      key('id'),
      ...texts('sessionId', 'fingerprint', 'verdict', 'reviewer', 'omitted'),
      ...optional('patch', 'branch', 'commit'),
      column.boolean('hasPatch'),
      column.time('decidedAt'),
    ],
    indices: [{ name: 'review_decisions_session', columnNames: ['sessionId', 'decidedAt'] }],
  },
  {
    name: 'webhooks',
    columns: [
      key('id'),
      ...texts('url', 'secret'),
      ...optional('lastProblem'),
      column.time('lastAttemptAt', { isNullable: true }),
      column.time('createdAt'),
    ],
  },
  {
    name: 'webhook_deliveries',
    columns: [key('id'), ...texts('webhookId', 'body'), column.integer('attempts'), column.time('dueAt')],
  },
];

export class Approvals1798200000011 implements MigrationInterface {
  async up(schema: QueryRunner): Promise<void> {
    for (const table of TABLES) await schema.createTable(new Table(table));
  }

  async down(schema: QueryRunner): Promise<void> {
    for (const { name } of TABLES) await schema.dropTable(name);
  }
}
