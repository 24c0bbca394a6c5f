import { column } from '@farhand/database';
import { type MigrationInterface, type QueryRunner, Table } from 'typeorm';

export class OAuth1798200000008 implements MigrationInterface {
  async up(schema: QueryRunner): Promise<void> {
    await schema.createTable(
      new Table({
        name: 'oauth_clients',
        columns: [
          column.text('id', { isPrimary: true }),
          column.text('kind'),
          column.text('name'),
          column.json('redirectUris'),
          column.text('secretHash', { isNullable: true }),
          column.json('scopes', { isNullable: true }),
          column.time('createdAt'),
          column.time('approvedAt', { isNullable: true }),
        ],
      }),
    );
    await schema.createTable(
      new Table({
        name: 'oauth_grants',
        columns: [
          column.text('id', { isPrimary: true }),
          column.text('userId'),
          column.text('clientId'),
          column.json('scopes'),
          column.text('resource'),
          column.time('createdAt'),
          column.time('lastUsedAt', { isNullable: true }),
          column.time('expiresAt'),
        ],
        indices: [{ name: 'oauth_grants_user', columnNames: ['userId'] }],
      }),
    );
    await schema.createTable(
      new Table({
        name: 'oauth_records',
        columns: [
          column.text('hash', { isPrimary: true }),
          column.text('kind'),
          column.text('grantId', { isNullable: true }),
          column.json('payload'),
          column.time('consumedAt', { isNullable: true }),
          column.time('expiresAt'),
        ],
        indices: [
          { name: 'oauth_records_grant', columnNames: ['grantId'] },
          { name: 'oauth_records_expiry', columnNames: ['expiresAt'] },
        ],
      }),
    );
  }

  async down(schema: QueryRunner): Promise<void> {
    for (const table of ['oauth_records', 'oauth_grants', 'oauth_clients']) await schema.dropTable(table);
  }
}
