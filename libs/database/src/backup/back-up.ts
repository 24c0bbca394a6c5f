import { DomainError, VERSION, errorMessage } from '@farhand/protocol';
import { createWriteStream, existsSync } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import type { QueryRunner, Table } from 'typeorm';
import { type Location, connectionOptions, isPostgres, sqliteFile } from '../driver.js';
import { connect } from '../migrate.js';
import { type Totals, appliedMigrations, dialectOf, tablesOf } from './format.js';

/** A row can hold megabytes. */
const ROWS_AT_ONCE = 100;

/** Writes the database as it is at one moment, in a form that either kind can restore. It holds up no writer. */
export async function backUp(location: Location, file: string): Promise<Totals> {
  if (existsSync(file)) throw new DomainError('already_exists', `${file} exists.`, 'Choose another name.');
  if (!location.url && !existsSync(sqliteFile(location.dataDir))) throw nothingThere(location.dataDir);
  const source = await connect(connectionOptions(location));
  const runner = source.createQueryRunner();
  const draft = `${file}.${process.pid}.partial`;
  try {
    await runner.startTransaction(isPostgres(source) ? 'REPEATABLE READ' : undefined);
    const migrations = await appliedMigrations(runner);
    if (migrations.length === 0) throw nothingThere(location.url ? 'FARHAND_DATABASE_URL' : location.dataDir);
    const totals = { tables: 0, rows: 0 };
    await pipeline(
      linesOf(runner, migrations, totals),
      createGzip(),
      createWriteStream(draft, { mode: 0o600, flush: true }),
    );
    await rename(draft, file);
    return totals;
  } catch (error) {
    await rm(draft, { force: true });
    if (error instanceof DomainError) throw error;
    throw new DomainError(
      'io_error',
      `The backup failed (${errorMessage(error)}).`,
      'Nothing was written. Check that its folder exists and has room, and try again.',
    );
  } finally {
    await source.destroy();
  }
}

async function* linesOf(runner: QueryRunner, migrations: string[], totals: Totals): AsyncGenerator<string> {
  const line = (value: unknown): string => `${JSON.stringify(value)}\n`;
  yield line({ farhand_backup: 1, version: VERSION, migrations });
  for (const table of await tablesOf(runner)) {
    totals.tables++;
    yield line({ table: table.name, columns: table.columns.map(({ name }) => name) });
    for await (const rows of rowsOf(runner, table)) {
      totals.rows += rows.length;
      yield rows.map((row) => line(table.columns.map(({ name, type }) => portable(row[name], type)))).join('');
    }
  }
  yield line({ rows: totals.rows });
}

async function* rowsOf(
  runner: QueryRunner,
  { name, primaryColumns }: Table,
): AsyncGenerator<Record<string, unknown>[]> {
  const { names, slots } = dialectOf(runner);
  const key = primaryColumns.map((column) => column.name);
  for (let after: unknown[] = []; ;) {
    const beyond = after.length > 0 ? `WHERE (${names(key)}) > (${slots(key.length)})` : '';
    const query = `SELECT * FROM ${names([name])} ${beyond} ORDER BY ${names(key)} LIMIT ${ROWS_AT_ONCE}`;
    const rows = (await runner.query(query, after)) as Record<string, unknown>[];
    const last = rows.at(-1);
    if (!last) return;
    yield rows;
    after = key.map((column) => last[column]);
  }
}

/** SQLite gives a boolean as a number, and PostgreSQL a bigint as text. */
function portable(value: unknown, type: string): unknown {
  if (value === null) return null;
  return type === 'boolean' ? Boolean(value) : type === 'bigint' ? Number(value) : value;
}

function nothingThere(where: string): DomainError {
  return new DomainError(
    'not_found',
    `There is no Farhand database in ${where}.`,
    "Give the server's --data or FARHAND_DATABASE_URL.",
  );
}
