// Real PostgreSQL, PgBouncer and NATS servers on loopback. Plain JavaScript, since Jest's global setup and the benchmarks use it too.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';

const DEBIAN = '/usr/lib/postgresql';
const PLACES = [
  ...(existsSync(DEBIAN) ? readdirSync(DEBIAN).map((version) => join(DEBIAN, version, 'bin')) : []),
  ...(process.env.PATH ?? '').split(delimiter),
  '/usr/sbin',
];
const locate = (program) => PLACES.map((dir) => join(dir, program)).find(existsSync);

export const missingServers = ['postgres', 'pgbouncer', 'nats-server'].filter((program) => !locate(program));

export async function freePort() {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address();
  await once(probe.close(), 'close');
  return port;
}

/** A server that can be stopped and started again on its port. */
async function restartable(program, args, { ready, signal, options }) {
  let child;
  const start = () =>
    new Promise((resolve, reject) => {
      let log = '';
      child = spawn(locate(program) ?? program, args, { ...options, stdio: ['ignore', 'ignore', 'pipe'] });
      child.stderr.on('data', (chunk) => (log = log.slice(-4000) + chunk).includes(ready) && resolve());
      child.on('error', reject).on('exit', () => reject(new Error(`${program} ended:\n${log}`)));
    });
  const stop = async () => {
    if (child.exitCode === null && child.signalCode === null && child.kill(signal)) await once(child, 'exit');
  };
  await start();
  return { start, stop };
}

/** A folder to run in. Neither PostgreSQL nor PgBouncer runs as root. */
function unprivileged() {
  const cwd = mkdtempSync(join(tmpdir(), 'farhand-postgres-'));
  const nobody = process.getuid() === 0 ? { uid: 65534, gid: 65534 } : undefined;
  if (nobody) chownSync(cwd, nobody.uid, nobody.gid);
  return { ...nobody, cwd };
}

/** It does not sync to disk unless `durable`, which only a power cut could tell. */
export async function startPostgres({ durable = false } = {}) {
  const options = unprivileged();
  const dir = options.cwd;
  execFileSync(
    locate('initdb'),
    ['-D', dir, '-U', 'farhand', '-A', 'trust', '-E', 'UTF8', '--locale=C', '--no-sync'],
    options,
  );
  const port = await freePort();
  const settings = [
    'listen_addresses=127.0.0.1',
    `unix_socket_directories=${dir}`,
    `port=${port}`,
    `fsync=${durable}`,
    'max_connections=300',
  ];
  const args = ['-D', dir, ...settings.flatMap((setting) => ['-c', setting])];
  const server = await restartable('postgres', args, {
    ready: 'ready to accept connections',
    signal: 'SIGINT',
    options,
  });
  const remove = () => server.stop().then(() => rmSync(dir, { recursive: true }));
  return { ...server, remove, socketDir: dir, url: `postgres://farhand@127.0.0.1:${port}` };
}

/** In transaction mode. It takes its few connections in rotation, so that nothing can rest on a session by luck. */
export async function startPgBouncer(postgresUrl) {
  const [options, port] = [unprivileged(), await freePort()];
  const settings = [
    '[databases]',
    `* = host=127.0.0.1 port=${new URL(postgresUrl).port} user=farhand`,
    '[pgbouncer]',
    'listen_addr = 127.0.0.1',
    `listen_port = ${port}`,
    'unix_socket_dir =',
    'auth_type = any',
    'pool_mode = transaction',
    'default_pool_size = 3',
    'server_round_robin = 1',
  ];
  writeFileSync(join(options.cwd, 'pgbouncer.ini'), settings.join('\n'));
  const server = await restartable('pgbouncer', ['pgbouncer.ini'], { ready: 'process up', signal: 'SIGTERM', options });
  const remove = () => server.stop().then(() => rmSync(options.cwd, { recursive: true }));
  return { remove, inFrontOf: (url) => url.replace(`:${new URL(url).port}`, `:${port}`) };
}

export async function startNats() {
  const port = await freePort();
  const args = ['--addr', '127.0.0.1', '--port', String(port), '--user', 'farhand', '--pass', 'p@ss-of-the-test'];
  const server = await restartable('nats-server', args, { ready: 'Server is ready', signal: 'SIGTERM' });
  return { ...server, url: `nats://farhand:p%40ss-of-the-test@127.0.0.1:${port}` };
}

export async function queryPostgres(url, sql) {
  const { default: pg } = await import('pg');
  const client = new pg.Client(url);
  await client.connect();
  return (await client.query(sql).finally(() => client.end())).rows;
}

/** The address of a database on that server, made if need be. */
export async function databaseOn(serverUrl, name) {
  await queryPostgres(`${serverUrl}/postgres`, `CREATE DATABASE "${name}"`).catch((error) => {
    if (error.code !== '42P04') throw error;
  });
  return `${serverUrl}/${name}`;
}
