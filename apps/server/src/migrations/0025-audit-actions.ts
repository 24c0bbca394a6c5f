import { type MigrationInterface, type QueryRunner, TableIndex } from 'typeorm';

export class AuditActions1798200000025 implements MigrationInterface {
  async up(schema: QueryRunner): Promise<void> {
    await schema.createIndex(
      'audit_entries',
      new TableIndex({ name: 'audit_by_action', columnNames: ['action', 'id'] }),
    );
  }

  async down(schema: QueryRunner): Promise<void> {
    await schema.dropIndex('audit_entries', 'audit_by_action');
  }
}
