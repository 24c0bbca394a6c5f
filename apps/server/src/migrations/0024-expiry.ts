import { column } from '@farhand/database';
import { type MigrationInterface, type QueryRunner, Table, TableColumn, type TableColumnOptions } from 'typeorm';

const ADDED: [table: string, TableColumnOptions][] = [
  ['sessions', column.time('warnedAt', { isNullable: true })],
  ['sessions', column.boolean('closedAsIdle', { default: false })],
  ['goals', column.time('deletesAt', { isNullable: true })],
  ['tasks', column.time('deletesAt', { isNullable: true })],
];

/** The rows that are there get the time of the upgrade, and so a whole term. */
const TIMES: [table: string, name: string][] = [
  ['tasks', 'updatedAt'],
  ['goal_receipts', 'createdAt'],
  ['unreleased_baselines', 'createdAt'],
];

export class Expiry1798200000024 implements MigrationInterface {
  async up(schema: QueryRunner): Promise<void> {
    for (const [table, added] of ADDED) await schema.addColumn(table, new TableColumn(added));
    for (const [table, name] of TIMES) {
      await schema.addColumn(table, new TableColumn(column.time(name, { isNullable: true })));
      await schema.query(`UPDATE "${table}" SET "${name}" = ${Date.now()}`);
    }
    const columns = [column.integer('id', { isPrimary: true }), column.time('at')];
    await schema.createTable(new Table({ name: 'retention_start', columns }));
  }

  async down(schema: QueryRunner): Promise<void> {
    await schema.dropTable('retention_start');
    for (const [table, name] of TIMES) await schema.dropColumn(table, name);
    for (const [table, { name }] of ADDED) await schema.dropColumn(table, name);
  }
}
