import { column } from '@farhand/database';
import { type MigrationInterface, type QueryRunner, Table } from 'typeorm';

export class Clearances1798200000019 implements MigrationInterface {
  async up(schema: QueryRunner): Promise<void> {
    await schema.createTable(
      new Table({
        name: 'clearances',
        columns: [
          column.text('sessionId', { isPrimary: true }),
          column.text('key', { isPrimary: true }),
          column.text('reviewer'),
          column.time('clearedAt'),
        ],
      }),
    );
  }

  async down(schema: QueryRunner): Promise<void> {
    await schema.dropTable('clearances');
  }
}
