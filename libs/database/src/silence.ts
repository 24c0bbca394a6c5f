import { errorMessage } from '@farhand/protocol';
import type { Client } from 'pg';
import type { DataSource } from 'typeorm';
import type { PostgresDriver } from 'typeorm/driver/postgres/PostgresDriver.js';

/** node-postgres gives these no code. */
const SILENCE = /Query read timeout|due to connection timeout/;
/** Longer than the rest of a call takes, when each of its statements fails at once. */
const REFUSAL_MS = 1000;

/**
 * For a PostgreSQL that has stopped answering. node-postgres would put the connection back in the pool, perhaps in the
 * middle of a transaction that the next caller would join. And a call's later statements would each wait in turn.
 */
export function giveUpOnSilence(source: DataSource): void {
  let last: { error: unknown; at: number } | undefined;
  const noteSilence = (error: unknown): boolean => {
    if (!SILENCE.test(errorMessage(error))) return false;
    last = { error, at: performance.now() };
    return true;
  };

  source.subscribers.push({
    async afterQuery({ error, queryRunner }) {
      if (error && noteSilence(error)) void ((await queryRunner.connect()) as Client).end();
    },
  });

  const driver = source.driver as PostgresDriver;
  const obtain = driver.obtainMasterConnection.bind(driver);
  driver.obtainMasterConnection = async () => {
    if (last && performance.now() - last.at < REFUSAL_MS) throw last.error;
    return obtain().catch((error: unknown) => {
      noteSilence(error);
      throw error;
    });
  };
}
