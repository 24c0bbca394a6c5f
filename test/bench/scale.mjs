// A server with 1,000 runners and a long history beside an empty one, and what each kind of deployment carries.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import sqlite3 from 'sqlite3';
import { WebSocket } from 'ws';
import { databaseOn, missingServers, startNats, startPostgres } from '../support/servers.mjs';
import { callsPerSecond, client, compare, folder, megabytes, start } from './product.mjs';

const RUNNERS = 1000;
const SESSIONS = 100_000;
const ADMIN = 'the-bootstrap-token-of-the-benchmark';
const SETTINGS = { FARHAND_TOKEN: ADMIN, FARHAND_RATE_LIMIT_PER_MINUTE: '0' };

const serve = (env, data = folder()) =>
  start(['server', '--port', '0', '--data', data], { ...SETTINGS, ...env }).then((server) => ({ ...server, data }));

async function tokenFor({ url }, username, kind) {
  const headers = { authorization: `Bearer ${ADMIN}`, 'content-type': 'application/json' };
  const post = (route, body) =>
    fetch(`${url}/api/admin/${route}`, { method: 'POST', headers, body: JSON.stringify(body) }).then((response) =>
      response.json(),
    );
  await post('users', { username });
  return (await post('tokens', { username, kind })).token;
}

/** A real runner on `holder`, and calls in one session each through `entry`. */
async function work(entry, holder = entry) {
  const dir = folder();
  writeFileSync(join(dir, 'a.txt'), 'a line of forty bytes, give or take one\n'.repeat(256));
  const runner = await start([
    'connect',
    holder.url,
    dir,
    '--key',
    await tokenFor(holder, 'worker', 'runner'),
    '--data',
    folder(),
  ]);
  const send = client(entry.url, await tokenFor(entry, 'worker', 'user'));
  const call = async (tool, params) => {
    const { success, output, error } = await send(tool, params);
    assert.ok(success, error);
    return output;
  };
  const open = async () =>
    (await call('work_on_project', { project: runner.project, instruction: 'Measure' })).session_ref;
  const readIn = (session_id) => () => call('read_files', { session_id, items: [{ path: 'a.txt' }] });
  const tasks = {
    read: readIn(await open()),
    list_projects: () => call('list_projects'),
    list_sessions: () => call('list_sessions', { project: runner.project }),
    work_on_project: open,
  };
  return { runner, tasks, newReader: async () => readIn(await open()) };
}

/** Sockets that greet, list one project and answer pings, which is all that an idle runner does. */
async function idleRunners(server) {
  const headers = { authorization: `Bearer ${await tokenFor(server, 'fleet', 'runner')}` };
  const facts = { version: '0', platform: 'linux-x64', freeFormCommands: true, sandboxed: false, network: true };
  const dial = (_, at) =>
    new Promise((resolve, reject) => {
      const socket = new WebSocket(`${server.url.replace('http', 'ws')}/api/agents/ws`, { headers }).on(
        'error',
        reject,
      );
      const hello = {
        type: 'hello',
        protocol: 1,
        clientId: `idle-${at}`,
        instanceId: `${at}`,
        startedAt: 0,
        redial: false,
        facts,
      };
      socket.on('open', () => socket.send(JSON.stringify(hello)));
      socket.on('message', (frame) => {
        const { type, id } = JSON.parse(frame);
        if (type === 'ready') resolve(socket);
        else
          socket.send(
            JSON.stringify({ type: 'result', id, output: [{ id: 'p', name: 'p', root: '/p', allowPatch: true }] }),
          );
      });
    });
  const began = performance.now();
  const sockets = await Promise.all(Array.from({ length: RUNNERS }, dial));
  return {
    secs: ((performance.now() - began) / 1000).toFixed(1),
    close: () => sockets.forEach((socket) => socket.terminate()),
  };
}

async function addHistory({ data }) {
  const database = new sqlite3.Database(join(data, 'farhand.sqlite'));
  await once(database, 'open');
  const numbers = (count) => `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ${count})`;
  const sql = `
    ${numbers(SESSIONS)} INSERT INTO sessions (id, ownerId, projectKey, title, instructions, closed, denyWrite, denyShell, createdAt, lastActiveAt)
      SELECT 'wc_sess_' || hex(randomblob(8)), 'owner-' || (i % 200), 'project-' || (i % ${RUNNERS}), 'Some earlier work', '[]', 0, 0, 0, i, i FROM n;
    ${numbers(10)} INSERT INTO session_events (sessionId, number, tool, effect, subject, at, durationMs)
      SELECT id, i, 'read_files', 'read', 'src/some/file.ts', createdAt, 3 FROM sessions, n;`;
  await new Promise((resolve, reject) =>
    database.exec(sql, (error) => (error ? reject(error) : database.close(resolve))),
  );
}

const [empty, blank] = [await serve(), await serve()];
await blank.kill('SIGTERM');
await addHistory(blank);
const full = await serve({}, blank.data);
const idle = megabytes(full.pid);
const fleet = await idleRunners(full);
const withFleet = megabytes(full.pid);
const [onEmpty, onFull] = [await work(empty), await work(full)];
const history = {};
for (const name of Object.keys(onEmpty.tasks)) {
  const tasks = { empty: onEmpty.tasks[name], full: onFull.tasks[name] };
  const rounds = name === 'work_on_project' ? 21 : 301;
  await compare(tasks, rounds);
  const times = await compare(tasks, rounds);
  history[name] = {
    'empty ms': +times.empty.toFixed(2),
    'full ms': +times.full.toFixed(2),
    ratio: +(times.full / times.empty).toFixed(2),
  };
}
console.log(
  `${RUNNERS} runners connected in ${fleet.secs} s. Server: ${idle} MB idle, ${withFleet} MB with them, ${megabytes(full.pid)} MB after the calls.`,
);
console.table(history);
fleet.close();
for (const process of [onFull.runner, full]) await process.kill('SIGTERM');

const deployments = {};
async function measure(name, calls, servers) {
  const rate = await callsPerSecond(calls.newReader);
  deployments[name] = {
    'read ms': +(await compare({ read: calls.tasks.read }, 501)).read.toFixed(2),
    'reads a second': rate,
  };
  for (const process of [calls.runner, ...servers]) await process.kill('SIGTERM');
}
await measure('SQLite', onEmpty, [empty]);
if (missingServers.length === 0) {
  const [postgres, nats] = [await startPostgres({ durable: true }), await startNats()];
  try {
    const alone = await serve({ FARHAND_DATABASE_URL: await databaseOn(postgres.url, 'alone') });
    await measure('PostgreSQL', await work(alone), [alone]);
    const shared = {
      FARHAND_DATABASE_URL: await databaseOn(postgres.url, 'shared'),
      FARHAND_NATS_URL: nats.url,
      FARHAND_PUBLIC_URL: 'http://127.0.0.1',
    };
    const replicas = [await serve(shared), await serve(shared)];
    await measure('PostgreSQL, through another replica', await work(...replicas), replicas);
  } finally {
    await Promise.all([postgres.remove(), nats.stop()]);
  }
}
console.table(deployments);
process.exit(0);
