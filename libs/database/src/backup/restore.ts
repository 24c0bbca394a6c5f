import { DomainError, errorMessage, linesOf, makeDataFolder } from '@farhand/protocol';
import { createReadStream, existsSync } from 'node:fs';
import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { MigrationExecutor, type QueryRunner } from 'typeorm';
import type { z } from 'zod';
import { type Location, connectionOptions, isPostgres } from '../driver.js';
import { type Migrations, connect, refuseNewer, refusedBy } from '../migrate.js';
import { End, Header, Heading, type Totals, dialectOf, tablesOf } from './format.js';

const BATCH = { rows: 200, characters: 4 * 1024 * 1024 };

/** Fills an empty database, whole or not at all, with the schema that the backup had. The server's next start upgrades it. */
export async function restore(
  location: Location,
  file: string,
  known: Migrations,
  amend: (runner: QueryRunner) => Promise<void>,
): Promise<Totals> {
  if (!existsSync(file)) throw new DomainError('not_found', `There is no file ${file}.`, 'Check the path.');
  const lines = unpacked(file);
  const header = Header.safeParse(parse((await lines.next()).value ?? '')).data;
  if (!header) throw damaged(file, 'it has no header of a known format');
  refuseNewer(
    header.migrations,
    known.map(({ name }) => name),
    'backup',
  );

  if (!location.url) makeDataFolder(location.dataDir);
  const migrations = known.filter(({ name }) => header.migrations.includes(name));
  const source = await connect({ ...connectionOptions(location), migrations });
  try {
    return await source.transaction(async ({ queryRunner: runner = source.createQueryRunner() }) => {
      if ((await tablesOf(runner)).length > 0) {
        const next = 'Restore into a new --data folder or a new database, before any server has started on it.';
        throw new DomainError('already_exists', 'The database is not empty, so nothing was restored.', next);
      }
      await new MigrationExecutor(source, runner).executePendingMigrations();
      const totals = await load(runner, lines, file);
      if (isPostgres(source)) await continueSerials(runner);
      await amend(runner);
      return totals;
    });
  } catch (error) {
    throw refusedBy(source, 'restore into', error);
  } finally {
    await source.destroy();
  }
}

async function load(runner: QueryRunner, lines: AsyncIterable<string>, file: string): Promise<Totals> {
  const totals = { tables: 0, rows: 0 };
  let heading: z.infer<typeof Heading> | undefined;
  let expected: number | undefined;
  let batch = { rows: [] as unknown[][], characters: 0 };
  const flush = async (): Promise<void> => {
    if (heading && batch.rows.length > 0) await insert(runner, heading, batch.rows);
    totals.rows += heading ? batch.rows.length : 0;
    batch = { rows: [], characters: 0 };
  };
  for await (const line of lines) {
    const value = parse(line);
    if (Array.isArray(value)) {
      batch.rows.push(value);
      if (batch.rows.length >= BATCH.rows || (batch.characters += line.length) >= BATCH.characters) await flush();
      continue;
    }
    await flush();
    heading = Heading.safeParse(value).data;
    expected = End.safeParse(value).data?.rows;
    if (heading) totals.tables++;
  }
  if (expected !== totals.rows) throw damaged(file, 'it is incomplete');
  return totals;
}

async function insert(
  runner: QueryRunner,
  { table, columns }: z.infer<typeof Heading>,
  rows: unknown[][],
): Promise<void> {
  const { names, slots } = dialectOf(runner);
  const tuples = rows.map((_, at) => `(${slots(columns.length, at * columns.length)})`);
  // SQLite's text can hold a NUL, and PostgreSQL's cannot.
  const storable = (value: unknown): unknown =>
    typeof value === 'string' && isPostgres(runner.connection) ? value.replaceAll('\0', '\uFFFD') : value;
  await runner.query(
    `INSERT INTO ${names([table])} (${names(columns)}) VALUES ${tuples.join(', ')}`,
    rows.flat().map(storable),
  );
}

async function continueSerials(runner: QueryRunner): Promise<void> {
  const { names } = dialectOf(runner);
  for (const table of await tablesOf(runner)) {
    for (const { name } of table.columns.filter(({ isGenerated }) => isGenerated)) {
      const highest = `SELECT setval(pg_get_serial_sequence($1, $2), max(${names([name])})) FROM ${names([table.name])}`;
      await runner.query(highest, [names([table.name]), name]);
    }
  }
}

async function* unpacked(file: string): AsyncGenerator<string, undefined> {
  try {
    yield* linesOf(pipeline(createReadStream(file), createGunzip(), () => undefined));
  } catch (error) {
    throw damaged(file, errorMessage(error));
  }
}

function parse(line: string): unknown {
  try {
    return JSON.parse(line);
  } catch {
    return undefined;
  }
}

function damaged(file: string, why: string): DomainError {
  return new DomainError(
    'invalid_arguments',
    `${file} is not a whole Farhand backup (${why}).`,
    'Nothing was restored.',
  );
}
