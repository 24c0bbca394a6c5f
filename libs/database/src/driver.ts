import { join } from 'node:path';
import type { DataSourceOptions } from 'typeorm';

/** The only place that names a driver. docs/architecture.md has the way to better-sqlite3. */
export function connectionOptions(dataDir: string): DataSourceOptions {
  return { type: 'sqlite', database: join(dataDir, 'farhand.sqlite'), enableWAL: true, busyTimeout: 5000 };
}

/** With WAL, NORMAL survives a crash of the process; a power cut may cost the last commits but not the file. */
export const CONNECTION_SETUP = 'PRAGMA synchronous = NORMAL';
