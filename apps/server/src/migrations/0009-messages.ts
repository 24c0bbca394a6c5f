import { column } from '@farhand/database';
import { type MigrationInterface, type QueryRunner, Table, TableColumn } from 'typeorm';

const primary = { isPrimary: true };
const nullable = { isNullable: true };

export class Messages1798200000009 implements MigrationInterface {
  async up(schema: QueryRunner): Promise<void> {
    await schema.addColumns('sessions', [
      new TableColumn(column.boolean('awaitsAck', { default: 'false' })),
      new TableColumn(column.text('defaultCwd', nullable)),
      new TableColumn(column.text('defaultShell', nullable)),
      new TableColumn(column.json('helperIds', { default: "'[]'" })),
    ]);
    await schema.addColumn('session_events', new TableColumn(column.text('actor', nullable)));
    await schema.createTable(
      new Table({
        name: 'session_messages',
        columns: [
          column.text('id', primary),
          ...['sessionId', 'kind', 'text', 'priority', 'author', 'digest'].map((name) => column.text(name)),
          ...['replyTo', 'authorSessionId', 'delivery', 'resolution', 'key'].map((name) => column.text(name, nullable)),
          column.integer('number'),
          column.json('tags'),
          column.boolean('byPerson'),
          column.boolean('resolved'),
          column.time('createdAt'),
        ],
        indices: [{ name: 'session_messages_order', columnNames: ['sessionId', 'number'], isUnique: true }],
      }),
    );
  }

  async down(schema: QueryRunner): Promise<void> {
    await schema.dropTable('session_messages');
    await schema.dropColumn('session_events', 'actor');
    await schema.dropColumns('sessions', ['awaitsAck', 'defaultCwd', 'defaultShell', 'helperIds']);
  }
}
