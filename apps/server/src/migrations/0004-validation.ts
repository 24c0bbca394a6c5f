import { column } from '@farhand/database';
import { type MigrationInterface, type QueryRunner, Table } from 'typeorm';

export class Validation1798200000004 implements MigrationInterface {
  async up(queries: QueryRunner): Promise<void> {
    await queries.createTable(
      new Table({
        name: 'check_runs',
        columns: [
          column.text('jobId', { isPrimary: true }),
          column.text('sessionId'),
          column.json('planned'),
          column.json('results', { isNullable: true }),
          column.json('failedTests', { isNullable: true }),
        ],
        indices: [{ name: 'check_runs_session', columnNames: ['sessionId'] }],
      }),
    );
  }

  async down(queries: QueryRunner): Promise<void> {
    await queries.dropTable('check_runs');
  }
}
