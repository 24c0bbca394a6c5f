import { readFileSync, readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { databaseOn, queryPostgres } from './servers.mjs';

/** In a run on PostgreSQL, each data folder stands for a database of its own. */
export async function databaseOf(data: string) {
  return process.env.TEST_POSTGRES && databaseOn(process.env.TEST_POSTGRES, basename(data));
}

export async function query({ data }: { data: string }, sql: string) {
  const url = await databaseOf(data);
  if (url) return queryPostgres(url, sql);
  const { default: sqlite3 } = await import('sqlite3');
  const database = new sqlite3.Database(join(data, 'farhand.sqlite'));
  database.configure('busyTimeout', 10_000);
  return new Promise((resolve, reject) =>
    database.all(sql, (error, rows) => database.close(() => (error ? reject(error) : resolve(rows)))),
  );
}

/** Moves a stored time back, which is how tests let time pass for a running server. */
export async function age(server: { data: string }, table: string, column: string, ms: number, where = '1 = 1') {
  await query(server, `UPDATE ${table} SET "${column}" = "${column}" - ${ms} WHERE ${where}`);
  // A server on SQLite keeps some rows for a second, since it expects no other writer.
  if (!process.env.TEST_POSTGRES) await setTimeout(1100);
}

/** Everything that the server has stored, as text. */
export async function stored(server: { data: string }) {
  const files = readdirSync(server.data).map((name) => readFileSync(join(server.data, name), 'latin1'));
  if (!process.env.TEST_POSTGRES) return files.join();
  const [{ all }] = await query(server, "SELECT schema_to_xml('public', false, false, '')::text AS all");
  return [...files, all].join();
}
