import { join } from 'node:path';
import sqlite3 from 'sqlite3';

/** Moves a stored time back, which is how tests let time pass for a running server. */
export function age(server: { data: string }, table: string, column: string, ms: number, where = '1 = 1') {
  const database = new sqlite3.Database(join(server.data, 'farhand.sqlite'));
  database.configure('busyTimeout', 10_000);
  const sql = `UPDATE ${table} SET "${column}" = "${column}" - ${ms} WHERE ${where}`;
  return new Promise((resolve, reject) =>
    database.exec(sql, (error) => (error ? reject(error) : database.close(resolve))),
  );
}
