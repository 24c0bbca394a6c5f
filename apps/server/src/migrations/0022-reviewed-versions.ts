import { column } from '@farhand/database';
import { type MigrationInterface, type QueryRunner, TableColumn } from 'typeorm';

export class ReviewedVersions1798200000022 implements MigrationInterface {
  async up(schema: QueryRunner): Promise<void> {
    await schema.addColumn('session_reviews', new TableColumn(column.json('versions', { default: "'[]'" })));
  }

  async down(schema: QueryRunner): Promise<void> {
    await schema.dropColumn('session_reviews', 'versions');
  }
}
