import { column } from '@farhand/database';
import { type MigrationInterface, type QueryRunner, TableColumn } from 'typeorm';

export class JobLosses1798200000018 implements MigrationInterface {
  async up(schema: QueryRunner): Promise<void> {
    await schema.addColumn('jobs', new TableColumn(column.text('destroyed', { isNullable: true })));
  }

  async down(schema: QueryRunner): Promise<void> {
    await schema.dropColumn('jobs', 'destroyed');
  }
}
