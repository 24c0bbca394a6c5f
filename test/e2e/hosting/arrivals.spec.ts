import { beforeAll, expect, test } from '@jest/globals';
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { Caller } from '../../support/caller.js';
import { databaseOf } from '../../support/database.js';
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
const onPostgres = process.env.TEST_POSTGRES ? test : test.skip;

onPostgres("a runner's latest list stands, though an earlier one had to wait", async () => {
  const serve = (project) => greetTogether([server.caller], ['box'], [project]);
  await serve('shop');
  const holder = new pg.Client(await databaseOf(server.data));
  await holder.connect();
  const count = async (sql) => (await holder.query(sql)).rowCount;
  await count(`SELECT pg_advisory_lock(hashtextextended('projects ' || key, 0)) FROM runners WHERE "clientId" = 'box'`);
  const waiting = 'SELECT 1 FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY(pg_blocking_pids(pid))';
  void serve('wrong');
  await eventually(async () => expect(await count(waiting)).toBe(1));
  const latest = serve('shop');
  await Promise.race([latest, sleep(500)]);
  await holder.end();
  await latest;
  // The earlier list would have been written by now.
  await sleep(300);
  expect((await server.caller.ok('list_projects')).projects.map(({ id }) => id)).toEqual(['agent:box:shop']);
});
