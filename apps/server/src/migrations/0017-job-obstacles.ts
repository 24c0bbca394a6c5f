import { column } from '@farhand/database';
import { type MigrationInterface, type QueryRunner, TableColumn } from 'typeorm';

export class JobObstacles1798200000017 implements MigrationInterface {
  async up(schema: QueryRunner): Promise<void> {
    await schema.addColumn('jobs', new TableColumn(column.json('obstacle', { isNullable: true })));
  }

  async down(schema: QueryRunner): Promise<void> {
    await schema.dropColumn('jobs', 'obstacle');
  }
}
