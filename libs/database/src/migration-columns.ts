import type { TableColumnOptions } from 'typeorm';

type Options = Partial<TableColumnOptions>;

const ofType =
  (type: string) =>
  (name: string, options: Options = {}): TableColumnOptions => ({ name, type, ...options });

/** The column types that mean the same on SQLite and PostgreSQL. Released migrations use these: only add to them. */
export const column = {
  text: ofType('text'),
  json: ofType('text'),
  integer: ofType('integer'),
  boolean: ofType('boolean'),
  time: ofType('bigint'),
  serial: (name: string): TableColumnOptions => ({
    name,
    type: 'integer',
    isPrimary: true,
    isGenerated: true,
    generationStrategy: 'increment',
  }),
};
