import { column } from '@farhand/database';
import { type MigrationInterface, type QueryRunner, TableColumn, TableIndex } from 'typeorm';

export class Replicas1798200000014 implements MigrationInterface {
  async up(schema: QueryRunner): Promise<void> {
    await schema.addColumn('runners', new TableColumn(column.integer('epoch', { default: 0 })));
    await schema.addColumn('idempotency_records', new TableColumn(column.text('runningOn', { isNullable: true })));
    await schema.createIndex('sessions', new TableIndex({ name: 'sessions_age', columnNames: ['lastActiveAt'] }));
    await schema.createIndex(
      'sessions',
      new TableIndex({ name: 'sessions_recent', columnNames: ['projectKey', 'lastActiveAt'] }),
    );
  }

  async down(schema: QueryRunner): Promise<void> {
    for (const index of ['sessions_recent', 'sessions_age']) await schema.dropIndex('sessions', index);
    await schema.dropColumn('idempotency_records', 'runningOn');
    await schema.dropColumn('runners', 'epoch');
  }
}
