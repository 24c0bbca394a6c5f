// Records what a release stores, for upgrade.spec.ts. Jest runs it only when told to:
//
//   FORMAT=2 RELEASE=<a built checkout> npm test -- --testMatch '**/upgrade/record.ts'
//
// It needs Linux and the programs sqlite3, postgres and pg_dump. recording.ts describes what it writes.
import { expect, jest, test } from '@jest/globals';
import { isUtf8 } from 'node:buffer';
import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { homedir, hostname, userInfo } from 'node:os';
import { dirname, join } from 'node:path';
import { gunzipSync, inflateSync } from 'node:zlib';
import { stringify } from 'yaml';
import { writeFiles } from '../../support/folders.js';
import { startFarhand, stopProcesses } from '../../support/processes.js';
import { databaseOn, startPostgres } from '../../support/servers.mjs';
import { makeHistory } from './history.js';
import { type Entry, RECORDINGS } from './recording.js';
import { serverSettings, startServices } from './site.js';

const { FORMAT, RELEASE } = process.env;
if (!FORMAT || !RELEASE) throw new Error('Set FORMAT to the number of the format, and RELEASE to a built checkout.');

const release = fs.realpathSync(RELEASE);
const program = join(release, 'dist/bundle/farhand.js');
const home = '/tmp/farhand-recording';
const data = join(home, 'server-data');

/** A job's record names its process by the machine's boot id. With another, no process of today can pass for it. */
const BOOT_ID = fs.readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim();
const OTHER_BOOT_ID = '00000000-0000-4000-8000-000000000000';

jest.setTimeout(300_000);

test('SQLite', () => record('sqlite', undefined, ['sqlite3', join(data, 'farhand.sqlite'), '.dump']));

test('PostgreSQL', async () => {
  const postgres = await startPostgres();
  try {
    const url = await databaseOn(postgres.url, 'farhand');
    await record('postgres', url, ['pg_dump', '--inserts', '--no-owner', url]);
  } finally {
    await postgres.remove();
  }
});

async function record(kind: string, databaseUrl: string | undefined, [dumper, ...dumpArgs]: string[]) {
  const target = join(RECORDINGS, `format-${FORMAT}`, kind);
  if (fs.existsSync(target)) throw new Error(`${target} exists. A released format is recorded once.`);
  fs.mkdirSync(home);
  try {
    const kept = await useRelease(databaseUrl);
    const backup = gunzipSync(fs.readFileSync(join(home, 'backup.gz'))).toString();
    // These lines are for psql alone.
    const dump = execFileSync(dumper, dumpArgs, { encoding: 'utf8' }).replace(/^\\(un)?restrict \w+\n/gm, '');
    const entries = readEntries();
    const files = {
      'database.sql': dump,
      'backup.jsonl': backup,
      'files.yaml': stringify(entries, { lineWidth: 0, blockQuote: 'literal' }).replaceAll(BOOT_ID, OTHER_BOOT_ID),
      'kept.json': `${JSON.stringify(kept, null, 2)}\n`,
    };

    expect(emptyTables(dump)).toEqual([]);
    expect(tracesOfThisMachine([...Object.values(files), ...binaryContents(entries)])).toEqual([]);
    writeFiles(target, files);
  } finally {
    await stopProcesses();
    fs.rmSync(home, { recursive: true, maxRetries: 5 });
  }
}

async function useRelease(databaseUrl: string | undefined) {
  // The receiver is down, so that deliveries are left waiting.
  const services = await startServices({ hookStatus: 503 });
  const env = {
    ...Object.fromEntries(Object.keys(process.env).map((name) => [name, undefined])),
    PATH: `${dirname(process.execPath)}:/usr/bin:/bin`,
    HOME: home,
  };
  const serverEnv = { ...env, ...serverSettings(services.url), FARHAND_DATABASE_URL: databaseUrl };
  const run = (...args: string[]) => execFileSync(process.execPath, [program, ...args], { env: serverEnv });

  const server = await startFarhand(['server', '--port', '0', '--data', data], serverEnv, program);
  const startRunner = () => startFarhand(['runner', '--config', join(home, 'runner.toml')], env, program);
  const place = { home, servicesUrl: services.url };
  const kept = await makeHistory({ ...place, serverUrl: server.url, run, startRunner });
  run('backup', join(home, 'backup.gz'), '--data', data);
  expect(await server.stop()).toBe(0);
  return { place, endedAt: new Date(), ...kept };
}

function readEntries(dir = '.', entries: Record<string, Entry> = {}) {
  for (const child of fs.readdirSync(join(home, dir)).sort()) {
    const name = join(dir, child);
    const path = join(home, name);
    const stats = fs.lstatSync(path);
    if (/^(backup\.gz|server-data\/farhand\.sqlite.*|\.npm)$/.test(name) || stats.isSocket()) continue;
    const [mode, modified] = [(stats.mode & 0o777).toString(8), stats.mtime.toISOString()];
    if (stats.isSymbolicLink()) entries[name] = { modified, link: fs.readlinkSync(path) };
    else if (stats.isFile()) entries[name] = { mode, modified, ...contentOf(fs.readFileSync(path)) };
    else readEntries(name, Object.assign(entries, { [name]: { mode, modified } }));
  }
  return entries;
}

function contentOf(bytes: Buffer) {
  return isUtf8(bytes) && !bytes.includes(0) ? { text: bytes.toString() } : { base64: bytes.toString('base64') };
}

/** A table with no row would pass through any migration. Give history.ts a step that fills it. */
function emptyTables(dump: string) {
  const named = (statement: string) =>
    [...dump.matchAll(new RegExp(`^${statement} (?:public\\.)?"?(\\w+)`, 'gm'))].map(([, table]) => table);
  const filled = named('INSERT INTO');
  return named('CREATE TABLE(?: IF NOT EXISTS)?').filter((table) => !filled.includes(table));
}

function binaryContents(entries: Record<string, Entry>) {
  return Object.entries(entries).flatMap(([name, { base64 }]) => {
    if (base64 === undefined) return [];
    const bytes = Buffer.from(base64, 'base64');
    return (/\/objects\/\w\w\/\w{38}$/.test(name) ? inflateSync(bytes) : bytes).toString('latin1');
  });
}

/** The lines that name this machine, its user or its folders. */
function tracesOfThisMachine(texts: string[]) {
  const [user, host] = [userInfo().username, hostname()];
  const traces = [
    release,
    process.cwd(),
    process.execPath,
    `${homedir()}/`,
    `${user}@`,
    `@${host}`,
    `"${host}"`,
    `'${host}'`,
  ];
  return texts.flatMap((text) => text.split('\n')).filter((line) => traces.some((trace) => line.includes(trace)));
}
