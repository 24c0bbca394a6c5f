import { column } from '@farhand/database';
import { type MigrationInterface, type QueryRunner, Table } from 'typeorm';

export class UnreleasedBaselines1798200000015 implements MigrationInterface {
  async up(schema: QueryRunner): Promise<void> {
    await schema.createTable(
      new Table({
        name: 'unreleased_baselines',
        columns: [
          column.text('id', { isPrimary: true }),
          column.text('runnerKey'),
          column.text('localId'),
          column.text('root'),
        ],
        indices: [{ name: 'unreleased_baselines_runner', columnNames: ['runnerKey'] }],
      }),
    );
  }

  async down(schema: QueryRunner): Promise<void> {
    await schema.dropTable('unreleased_baselines');
  }
}
