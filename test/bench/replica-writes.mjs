// Whether a second replica adds writes. A delay on the database's link makes connections, not this machine's cores, the limit.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { stringify } from 'smol-toml';
import { databaseOn, startNats, startPostgres } from '../support/servers.mjs';
import { client, folder, start } from './product.mjs';
import { serve, tokenFor } from './team.mjs';

const [DELAY_MS, PROJECTS, SECONDS, TARGET] = [20, 80, 8, 1.6];

async function delayed(url) {
  const { port } = new URL(url);
  const proxy = createServer({ noDelay: true }, (replica) => {
    const database = connect({ port, host: '127.0.0.1', noDelay: true });
    replica.on('data', (bytes) => setTimeout(() => database.write(bytes), DELAY_MS));
    database.pipe(replica);
    for (const end of [replica, database])
      end.on('error', () => undefined).on('close', () => [replica, database].forEach((socket) => socket.destroy()));
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  return url.replace(`:${port}`, `:${proxy.address().port}`);
}

/** Each client posts messages to a session on a project of its own, and never pauses. */
async function writesPerSecond(replicas, token, sessions) {
  let [count, isOver] = [0, false];
  const clients = sessions.map(async (session_id, at) => {
    const call = client(replicas[at % replicas.length].url, token);
    while (!isOver) {
      const { success, error } = await call('post_session_message', { session_id, kind: 'note', message: 'Measure' });
      assert.ok(success, error);
      count++;
    }
  });
  await sleep(2000);
  const before = count;
  await sleep(SECONDS * 1000);
  const rate = (count - before) / SECONDS;
  isOver = true;
  await Promise.all(clients);
  return Math.round(rate);
}

const [postgres, nats] = [await startPostgres({ durable: true }), await startNats()];
let ratio;
try {
  const url = await databaseOn(postgres.url, 'shared');
  const env = { FARHAND_DATABASE_URL: url, FARHAND_NATS_URL: nats.url, FARHAND_PUBLIC_URL: 'http://127.0.0.1' };
  const near = await serve(env);
  const projects = Array.from({ length: PROJECTS }, (_, at) => ({ id: `p${at}`, path: folder() }));
  const config = join(folder(), 'runner.toml');
  const key = await tokenFor(near, 'worker', 'runner');
  writeFileSync(
    config,
    stringify({ server_url: near.url, token: key, client_id: 'box', data_dir: folder(), projects }),
  );
  const runner = await start(['runner', '--config', config]);
  const token = await tokenFor(near, 'worker', 'user');
  const call = client(near.url, token);
  const sessions = [];
  for (const { id } of projects) sessions.push((await call('start_session', { project: id })).output.session_id);
  for (const process of [runner, near]) await process.kill('SIGTERM');

  const far = { ...env, FARHAND_DATABASE_URL: await delayed(url) };
  const replicas = await Promise.all([serve(far), serve(far)]);
  const one = await writesPerSecond(replicas.slice(0, 1), token, sessions);
  const two = await writesPerSecond(replicas, token, sessions);
  ratio = two / one;
  console.table({ 'Writes a second': { one, two, ratio: +ratio.toFixed(2) } });
  for (const replica of replicas) await replica.kill('SIGTERM');
} finally {
  await Promise.all([postgres.remove(), nats.stop()]);
}
process.exit(ratio >= TARGET ? 0 : 1);
