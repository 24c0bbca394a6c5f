import { column } from '@farhand/database';
import { type MigrationInterface, type QueryRunner, Table } from 'typeorm';

export class SignIn1798200000007 implements MigrationInterface {
  async up(schema: QueryRunner): Promise<void> {
    await schema.createTable(
      new Table({
        name: 'sign_ins',
        columns: [column.text('tokenHash', { isPrimary: true }), column.text('userId'), column.time('expiresAt')],
        indices: [{ name: 'sign_ins_user', columnNames: ['userId'] }],
      }),
    );
    await schema.createTable(
      new Table({ name: 'passwords', columns: [column.text('userId', { isPrimary: true }), column.text('hash')] }),
    );
    await schema.createTable(
      new Table({
        name: 'oidc_identities',
        columns: [
          column.text('issuer', { isPrimary: true }),
          column.text('subject', { isPrimary: true }),
          column.text('userId'),
        ],
      }),
    );
  }

  async down(schema: QueryRunner): Promise<void> {
    for (const table of ['oidc_identities', 'passwords', 'sign_ins']) await schema.dropTable(table);
  }
}
