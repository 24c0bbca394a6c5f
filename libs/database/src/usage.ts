import type { DataSource } from 'typeorm';
import { isPostgres } from './driver.js';

export interface DatabaseUsage {
  bytes: number;
  /** Of SQLite's file: what deleted rows have left, and new ones fill first. */
  spareBytes: number;
  /** With their indices, the largest first. */
  tables: { name: string; bytes: number }[];
}

const POSTGRES_TABLES = `SELECT relname AS name, pg_total_relation_size(oid) AS bytes FROM pg_class
  WHERE relkind = 'r' AND relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = current_schema())`;
const SQLITE_TABLES = `SELECT m.tbl_name AS name, SUM(s.pgsize) AS bytes
  FROM dbstat('main', 1) s JOIN sqlite_master m ON m.name = s.name GROUP BY m.tbl_name`;
const SQLITE_SPARE = 'SELECT freelist_count * page_size AS bytes FROM pragma_freelist_count(), pragma_page_size()';

/** On SQLite this reads every page, and other statements wait meanwhile. */
export async function usageOf(source: DataSource): Promise<DatabaseUsage> {
  const sizes = (sql: string): Promise<{ name: string; bytes: string | number }[]> => source.query(sql);
  const tables = (await sizes(isPostgres(source) ? POSTGRES_TABLES : SQLITE_TABLES))
    .map(({ name, bytes }) => ({ name, bytes: Number(bytes) }))
    .sort((a, b) => b.bytes - a.bytes);
  const spareBytes = isPostgres(source) ? 0 : Number((await sizes(SQLITE_SPARE))[0]?.bytes);
  return { bytes: tables.reduce((sum, { bytes }) => sum + bytes, spareBytes), spareBytes, tables };
}
