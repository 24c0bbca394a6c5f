import { z } from 'zod';
import type { QueryRunner, Table } from 'typeorm';
import { isPostgres } from '../driver.js';

/** A backup is gzipped JSON Lines: this header, then for each table a heading and its rows as arrays, then the end. */
export const Header = z.object({ farhand_backup: z.literal(1), version: z.string(), migrations: z.array(z.string()) });
export const Heading = z.object({ table: z.string(), columns: z.array(z.string()) });
export const End = z.object({ rows: z.int() });

export interface Totals {
  tables: number;
  rows: number;
}

/** From the database itself, so that a backup holds whatever its version had. */
export async function tablesOf(runner: QueryRunner): Promise<Table[]> {
  const listing = isPostgres(runner.connection)
    ? 'SELECT tablename AS name FROM pg_tables WHERE schemaname = current_schema()'
    : "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'";
  const names = ((await runner.query(listing)) as { name: string }[])
    .map(({ name }) => name)
    .filter((name) => name !== 'migrations');
  return names.length > 0 ? (await runner.getTables(names)).sort((a, b) => (a.name < b.name ? -1 : 1)) : [];
}

export async function appliedMigrations(runner: QueryRunner): Promise<string[]> {
  if (!(await runner.hasTable('migrations'))) return [];
  return ((await runner.query('SELECT name FROM migrations ORDER BY id')) as { name: string }[]).map(
    ({ name }) => name,
  );
}

/** Quotes names and numbers parameters, in this database's way. */
export function dialectOf({ connection: { driver } }: QueryRunner): {
  names: (names: string[]) => string;
  slots: (count: number, from?: number) => string;
} {
  return {
    names: (names) => names.map((name) => driver.escape(name)).join(', '),
    slots: (count, from = 0) =>
      Array.from({ length: count }, (_, at) => driver.createParameter('', from + at)).join(', '),
  };
}
