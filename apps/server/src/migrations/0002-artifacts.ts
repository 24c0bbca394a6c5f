import { column } from '@farhand/database';
import { type MigrationInterface, type QueryRunner, Table } from 'typeorm';

export class Artifacts1798200000002 implements MigrationInterface {
  async up(schema: QueryRunner): Promise<void> {
    await schema.createTable(
      new Table({
        name: 'artifact_links',
        columns: [
          column.text('tokenHash', { isPrimary: true }),
          column.text('ownerId'),
          column.text('projectKey'),
          column.text('path'),
          column.text('sha256'),
          column.time('expiresAt'),
        ],
      }),
    );
  }

  async down(schema: QueryRunner): Promise<void> {
    await schema.dropTable('artifact_links');
  }
}
