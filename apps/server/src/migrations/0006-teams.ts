import { column } from '@farhand/database';
import { type MigrationInterface, type QueryRunner, Table, TableColumn, TableIndex, type TableOptions } from 'typeorm';

const key = { isPrimary: true };
const nullable = { isNullable: true };

const TABLES: TableOptions[] = [
  {
    name: 'users',
    columns: [
      column.text('id', key),
      column.text('username'),
      column.text('role'),
      column.text('email', nullable),
      column.boolean('disabled'),
      column.time('createdAt'),
    ],
    indices: [
      { name: 'users_name', columnNames: ['username'], isUnique: true },
      { name: 'users_email', columnNames: ['email'], isUnique: true },
    ],
  },
  {
    name: 'tokens',
    columns: [
      column.text('id', key),
      column.text('hash'),
      column.text('userId'),
      column.text('kind'),
      column.text('name', nullable),
      column.json('scopes'),
      column.text('clientId', nullable),
      column.time('createdAt'),
      column.time('expiresAt', nullable),
      column.time('lastUsedAt', nullable),
      column.time('revokedAt', nullable),
    ],
    indices: [
      { name: 'tokens_hash', columnNames: ['hash'], isUnique: true },
      { name: 'tokens_user', columnNames: ['userId'] },
    ],
  },
  {
    name: 'one_time_codes',
    columns: [
      column.text('id', key),
      column.text('hash'),
      column.text('purpose'),
      column.text('userId'),
      column.text('clientId', nullable),
      column.time('createdAt'),
      column.time('expiresAt'),
    ],
    indices: [{ name: 'one_time_codes_hash', columnNames: ['hash'], isUnique: true }],
  },
  {
    name: 'project_members',
    columns: [column.text('projectKey', key), column.text('userId', key), column.text('role')],
    indices: [{ name: 'project_members_user', columnNames: ['userId'] }],
  },
  {
    name: 'audit_entries',
    columns: [
      column.serial('id'),
      column.time('at'),
      column.text('actor', nullable),
      column.text('credentialId', nullable),
      column.text('address', nullable),
      column.text('action'),
      column.text('outcome'),
      column.text('errorKind', nullable),
      column.text('project', nullable),
      column.text('sessionId', nullable),
      column.text('target', nullable),
      column.text('detail', nullable),
    ],
    indices: [
      { name: 'audit_by_actor', columnNames: ['actor', 'id'] },
      { name: 'audit_by_project', columnNames: ['project', 'id'] },
      { name: 'audit_by_time', columnNames: ['at'] },
    ],
  },
];

export class Teams1798200000006 implements MigrationInterface {
  async up(schema: QueryRunner): Promise<void> {
    for (const table of TABLES) await schema.createTable(new Table(table));
    await schema.addColumns('projects', [
      new TableColumn(column.text('status', { default: "'active'" })),
      new TableColumn(column.text('sourceKey', nullable)),
    ]);
    await schema.createIndex('projects', new TableIndex({ name: 'projects_source', columnNames: ['sourceKey'] }));
  }

  async down(schema: QueryRunner): Promise<void> {
    await schema.dropIndex('projects', 'projects_source');
    await schema.dropColumns('projects', ['status', 'sourceKey']);
    for (const { name } of TABLES) await schema.dropTable(name);
  }
}
