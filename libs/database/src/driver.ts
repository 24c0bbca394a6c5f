import { createRequire } from 'node:module';
import { join } from 'node:path';
import type { DataSource, DataSourceOptions, QueryRunner } from 'typeorm';

export const PATIENCE_MS = 5000;

/** TypeORM asks for the verbose mode, which takes a stack trace and prints the values of every statement. */
const QUIET_SQLITE = { verbose: (): unknown => createRequire(import.meta.url)('sqlite3') };

export interface Location {
  dataDir: string;
  /** PostgreSQL's. Without it, the database is a SQLite file in the data folder. */
  url?: string;
  /** The most that are open to PostgreSQL at once. */
  connections?: number;
}

export function sqliteFile(dataDir: string): string {
  return join(dataDir, 'farhand.sqlite');
}

/**
 * The only place that names a driver. `sqlite3` is no longer maintained, and TypeORM 1 drops its driver. To move on,
 * install `better-sqlite3`, replace apps/cli/src/sqlite, and here set `type: 'better-sqlite3'`, drop `driver`, and
 * rename `busyTimeout` to `timeout`. The data file stays as it is.
 */
export function connectionOptions(
  { dataDir, url, connections }: Location,
  { isServing = false } = {},
): DataSourceOptions {
  // TypeORM's usual logger prints a failed migration on stdout, whatever its level.
  const logger = isServing ? undefined : 'debug';
  if (!url)
    return {
      type: 'sqlite',
      logger,
      driver: QUIET_SQLITE,
      database: sqliteFile(dataDir),
      enableWAL: true,
      busyTimeout: PATIENCE_MS,
    };
  return {
    type: 'postgres',
    logger,
    url,
    poolSize: connections,
    applicationName: 'farhand',
    connectTimeoutMS: PATIENCE_MS,
    installExtensions: false,
    // The pool replaces a broken idle connection, and a call that meets the outage reports it.
    poolErrorHandler: () => undefined,
    // Neither is a start-up parameter, of which PgBouncer takes none but the name.
    extra: { keepAlive: true, ...(isServing && { query_timeout: 2 * PATIENCE_MS }) },
  };
}

export function isPostgres({ options }: { options: DataSourceOptions }): boolean {
  return options.type === 'postgres';
}

/**
 * On a full disk SQLite ends a transaction by itself, so TypeORM's ROLLBACK fails and its one query runner counts the
 * transaction as open. Later ones would be savepoints, and after one of those failed, nothing would be committed again.
 */
export async function leaveFailedTransaction(source: DataSource): Promise<void> {
  const driver = source.driver as { queryRunner?: QueryRunner };
  if (!driver.queryRunner?.isTransactionActive) return;
  driver.queryRunner = undefined;
  await source.query('ROLLBACK').catch(() => undefined);
}

/** With WAL, NORMAL survives a crash of the process; a power cut may cost the last commits but not the file. */
export const SQLITE_SETUP = 'PRAGMA synchronous = NORMAL';
