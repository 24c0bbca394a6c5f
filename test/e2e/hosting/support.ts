import { afterAll, beforeAll, describe } from '@jest/globals';
import { randomUUID } from 'node:crypto';
import { databaseOn, missingServers, startNats, startPgBouncer, startPostgres } from '../../support/servers.mjs';

/** `describe` with a PostgreSQL, a PgBouncer and a NATS of its own. Without them it is skipped, or fails when `CI` is set. */
export function describeWithServers(name: string, tests: (servers) => void) {
  const servers = { newDatabase: () => databaseOn(servers.postgres.url, randomUUID()) };
  if (missingServers.length > 0 && process.env.CI) throw new Error(`Install ${missingServers.join(' and ')}.`);
  (missingServers.length > 0 ? describe.skip : describe)(name, () => {
    beforeAll(async () => {
      const postgres = await startPostgres();
      Object.assign(servers, { postgres, bouncer: await startPgBouncer(postgres.url), nats: await startNats() });
    });
    afterAll(() => Promise.all([servers.bouncer.remove(), servers.postgres.remove(), servers.nats.stop()]));
    tests(servers);
  });
}
