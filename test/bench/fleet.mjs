// 10,000 runners, each with a token of its own, come back to a server that was killed, while someone keeps calling.
// Usage: node test/bench/fleet.mjs [sqlite|postgres] [RUNNERS]. It needs a limit on open files above RUNNERS.
import assert from 'node:assert/strict';
import { fork } from 'node:child_process';
import { on, once } from 'node:events';
import { setTimeout } from 'node:timers/promises';
import { join } from 'node:path';
import sqlite3 from 'sqlite3';
import { databaseOn, freePort, queryPostgres, startPostgres } from '../support/servers.mjs';
import { idleRunner } from './idle-runner.mjs';
import { megabytes } from './product.mjs';
import { projectIds, serve, tokenFor, work } from './team.mjs';

const TARGET_SECS = 30;

/** In a process of its own, so that the reader's times are the server's and not the fleet's. */
async function beFleet() {
  const [{ url, tokens }] = await once(process, 'message');
  const fleet = tokens.map((token, at) => idleRunner(url, token, `idle-${at}`));
  process.once('disconnect', () => process.exit(0));
  for (;;) process.send((await Promise.all(fleet.map((runner) => once(runner, 'ready')))).length);
}

/** As in a fleet that has been up for a while, each token's use is then due to be recorded again. */
async function ageTokens({ data }, url) {
  const sql = 'UPDATE tokens SET "lastUsedAt" = 1';
  if (url) return queryPostgres(url, sql);
  const database = new sqlite3.Database(join(data, 'farhand.sqlite'));
  await new Promise((resolve, reject) =>
    database.exec(sql, (error) => (error ? reject(error) : database.close(resolve))),
  );
}

async function whileReading(read, work) {
  const began = performance.now();
  let seconds;
  void work.then(() => (seconds = (performance.now() - began) / 1000));
  const times = [];
  const refusals = new Set();
  let refused = 0;
  while (seconds === undefined) {
    const sent = performance.now();
    await read().then(
      () => times.push(performance.now() - sent),
      (error) => refusals.add(error.message) && refused++,
    );
    await setTimeout(100);
  }
  for (const refusal of refusals) console.error(refusal);
  times.sort((a, b) => a - b);
  const [median, worst] = [times[times.length >> 1], times.at(-1)].map(Math.round);
  return { seconds: +seconds.toFixed(1), reads: times.length, 'median ms': median, 'worst ms': worst, refused };
}

async function measure(kind = 'sqlite', count = 10_000) {
  const postgres = kind === 'postgres' && (await startPostgres({ durable: true }));
  try {
    const env = { FARHAND_ADDR: `127.0.0.1:${await freePort()}` };
    if (postgres) env.FARHAND_DATABASE_URL = await databaseOn(postgres.url, 'fleet');
    const first = await serve(env);
    const { tasks } = await work(first);
    const tokens = [];
    while (tokens.length < count)
      tokens.push(
        ...(await Promise.all(Array.from({ length: 20 }, (_, at) => tokenFor(first, `owner-${at}`, 'runner')))),
      );
    const fleet = fork(import.meta.filename, { env: { IS_FLEET: '1' } });
    const rounds = on(fleet, 'message');
    fleet.send({ url: first.url, tokens });
    const results = { 'First connection': await whileReading(tasks.list_sessions, rounds.next()) };

    await ageTokens(first, env.FARHAND_DATABASE_URL);
    // The time counts from the kill, so it includes the server's start and the runners' back-off.
    const restarted = first.kill().then(() => serve(env, first.data));
    const killedAt = performance.now();
    await restarted;
    const startSecs = (performance.now() - killedAt) / 1000;
    const back = await whileReading(tasks.list_sessions, rounds.next());
    results['After a restart'] = { ...back, seconds: +(back.seconds + startSecs).toFixed(1) };
    console.table(results);
    console.log(`The server holds ${megabytes((await restarted).pid)} MB.`);
    const withOwnProject = (await projectIds(await restarted)).filter((id) => /^agent:(idle-\d+):\1$/.test(id));
    assert.equal(withOwnProject.length, tokens.length, 'Each runner serves its own project.');
    fleet.kill();
    await (await restarted).kill();
    return results['After a restart'].seconds <= TARGET_SECS && back.refused === 0;
  } finally {
    if (postgres) await postgres.remove();
  }
}

if (process.env.IS_FLEET) await beFleet();
else process.exit((await measure(...process.argv.slice(2))) ? 0 : 1);
