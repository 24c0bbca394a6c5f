import { column } from '@farhand/database';
import { type MigrationInterface, type QueryRunner, Table } from 'typeorm';

export class Screenshots1798200000021 implements MigrationInterface {
  async up(schema: QueryRunner): Promise<void> {
    const columns = [
      column.text('id', { isPrimary: true }),
      ...['sessionId', 'caption', 'url', 'fingerprint', 'data'].map((name) => column.text(name)),
      column.integer('revision', { isNullable: true }),
      column.time('takenAt'),
    ];
    const indices = [{ name: 'screenshots_session', columnNames: ['sessionId'] }];
    await schema.createTable(new Table({ name: 'screenshots', columns, indices }));
  }

  async down(schema: QueryRunner): Promise<void> {
    await schema.dropTable('screenshots');
  }
}
