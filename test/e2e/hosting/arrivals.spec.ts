import { beforeAll, expect, test } from '@jest/globals';
import { Caller } from '../../support/caller.js';
import { query } from '../../support/database.js';
import { eventually } from '../../support/eventually.js';
import { greetTogether } from '../../support/fake-runners.js';
import { startServer } from '../../support/product.js';

let server;

beforeAll(async () => {
  server = await startServer();
});

// The order in which SQLite returns a batch of rows depends on how many there are.
test.each([3, 5, 12])('%d runners that greet at the same moment each serve their own owner', async (size) => {
  const names = Array.from({ length: size }, (_, at) => `crowd-${size}-${at}`);
  const callers = names.map((name) => new Caller(server.url, `the-key-of-the-owner-of-${name}`));
  for (let connection = 1; connection <= 2; connection++) {
    const hangUp = await greetTogether(callers, names);
    const listed = await Promise.all(callers.map((owner) => owner.ok('list_projects')));
    expect(listed.map(({ projects }) => projects.map(({ id }) => id))).toEqual(
      names.map((name) => [`agent:${name}:${name}`]),
    );
    hangUp();
  }
});

// Only PostgreSQL lets a test hold up one runner's writes.
(process.env.TEST_POSTGRES ? test : test.skip)(
  "a runner's latest list stands, though an earlier one had to wait",
  async () => {
    const serve = (project) => greetTogether([server.caller], ['box'], [project]);
    const hangUps = [await serve('shop')];
    const [{ key }] = await query(server, `SELECT key FROM runners WHERE "clientId" = 'box'`);
    const held = query(server, `SELECT pg_advisory_xact_lock(hashtextextended('projects ${key}', 0)), pg_sleep(2)`);
    const locks = (granted) =>
      query(
        server,
        `SELECT 1 FROM pg_locks JOIN pg_database d ON d.oid = database WHERE datname = current_database() AND locktype = 'advisory' AND granted = ${granted}`,
      );
    await eventually(async () => expect(await locks(true)).not.toEqual([]));
    const earlier = serve('wrong');
    await Promise.race([
      held,
      eventually(async () => expect(await locks(false)).not.toEqual([]), 2000).catch(() => undefined),
    ]);
    hangUps.push(await serve('shop'));
    await held;
    hangUps.push(await earlier);
    expect((await server.caller.ok('list_projects')).projects.map(({ id }) => id)).toEqual(['agent:box:shop']);
    for (const hangUp of hangUps) hangUp();
  },
);
