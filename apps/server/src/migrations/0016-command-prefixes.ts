import { column } from '@farhand/database';
import { type MigrationInterface, type QueryRunner, TableColumn } from 'typeorm';

export class CommandPrefixes1798200000016 implements MigrationInterface {
  async up(schema: QueryRunner): Promise<void> {
    await schema.addColumn('project_policies', new TableColumn(column.json('prefixes', { default: "'{}'" })));
  }

  async down(schema: QueryRunner): Promise<void> {
    await schema.dropColumn('project_policies', 'prefixes');
  }
}
