import { DomainError, VERSION, errorCode, errorMessage } from '@farhand/protocol';
import {
  type DataSource,
  type DataSourceOptions,
  MigrationExecutor,
  type MigrationInterface,
  QueryFailedError,
} from 'typeorm';
import { SQLITE_SETUP, isPostgres } from './driver.js';
import { databaseFault } from './faults.js';
import { Source } from './source.js';

export type Migrations = (new () => MigrationInterface)[];

/** Any number that no other lock of ours uses. */
const MIGRATION_LOCK = 0x66617268;

export async function connect(options: DataSourceOptions): Promise<DataSource> {
  const source = new Source(options);
  try {
    await source.initialize();
    if (!isPostgres(source)) await source.query(SQLITE_SETUP);
    return source;
  } catch (error) {
    const cause = cannot(isPostgres(source) ? 'connect to' : 'open', source, error);
    throw new DomainError('service_unavailable', cause, 'Check the setting and the database, and start again.');
  }
}

/** Applies those that are missing, all or none. Of replicas that start together, one does and the rest wait. */
export async function migrate(source: DataSource): Promise<void> {
  const runner = source.createQueryRunner();
  try {
    if (isPostgres(source)) {
      // Behind PgBouncer only a transaction stays on one connection, so the lock must be a transaction's.
      await runner.startTransaction();
      await runner.query(`SELECT pg_advisory_xact_lock(${MIGRATION_LOCK}, 0)`);
    }
    const executor = new MigrationExecutor(source, runner);
    const known = source.migrations.map(({ constructor }) => constructor.name);
    refuseNewer(
      (await executor.getExecutedMigrations()).map(({ name }) => name),
      known,
      'database',
    );
    await executor.executePendingMigrations();
    if (isPostgres(source)) await runner.commitTransaction();
  } catch (error) {
    throw refusedBy(source, 'set up', error);
  } finally {
    await runner.release();
  }
}

/** For the failure of a transaction that makes the tables. */
export function refusedBy(source: DataSource, doing: string, error: unknown): unknown {
  if (!(error instanceof QueryFailedError)) return error;
  const next = 'Nothing was changed. Farhand needs a database of its own, with room, in which it may create tables.';
  return new DomainError(databaseFault(error, false)?.kind ?? 'io_error', cannot(doing, source, error), next);
}

function cannot(doing: string, source: DataSource, error: unknown): string {
  const name = isPostgres(source) ? 'FARHAND_DATABASE_URL' : String(source.options.database);
  return `Cannot ${doing} ${name} (${errorMessage(error) || String(errorCode(error))}).`;
}

export function refuseNewer(applied: string[], known: string[], what: string): void {
  const unknown = applied.find((name) => !known.includes(name));
  if (unknown === undefined) return;
  const cause = `The ${what} is from a newer Farhand than ${VERSION}: it has the migration ${unknown}.`;
  throw new DomainError('invalid_arguments', cause, 'Upgrade Farhand, or restore a backup from before the upgrade.');
}
