import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, cpSync, existsSync, readFileSync, readdirSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { join, resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { Caller } from '../../support/caller.js';
import { startCompany } from '../../support/company.js';
import { eventually } from '../../support/eventually.js';
import { folder, writeFiles } from '../../support/folders.js';
import { listen } from '../../support/listen.js';
import { NODE, startFarhand } from '../../support/processes.js';
import { SHARED_KEY, startServer } from '../../support/product.js';

const BINDING = 'build/Release/node_sqlite3.node';
const GOOD_FILE = resolve('node_modules/sqlite3', BINDING);
const GOOD = readFileSync(GOOD_FILE);
const IS_LINUX = process.platform === 'linux';
/** The same binding as if it had been built on a later glibc. */
const TOO_NEW = Buffer.from(IS_LINUX ? GOOD.toString('latin1').replaceAll('GLIBC_2.', 'GLIBC_9.') : 'x', 'latin1');
/** Stands in for the minutes of compiling. node-gyp still configures the build from the real source. */
const QUICK_MAKE = `mkdir -p build/Release && cp '${GOOD_FILE}' ${BINDING}`;

/** Stands in for sqlite3's releases. The first part of the path chooses what is served. */
const archives = {};
const releases = createServer(({ url }, answer) => {
  const archive = archives[url.split('/')[1]];
  answer.writeHead(archive ? 200 : 404).end(archive);
});

beforeAll(async () => {
  for (const [name, binding] of Object.entries({ good: GOOD, 'too-new': TOO_NEW }))
    archives[name] = execFileSync('tar', ['-cz', BINDING], { cwd: folder({ [BINDING]: binding }), maxBuffer: 2 ** 26 });
  await once(releases.listen(0, '127.0.0.1'), 'listening');
});

afterAll(() => void releases.close());

/** A PATH with no compiler, no make and no Python. */
function barePath() {
  const dir = folder();
  for (const name of ['git', 'sh', 'cat'])
    symlinkSync(execFileSync('sh', ['-c', `command -v ${name}`], { encoding: 'utf8' }).trim(), join(dir, name));
  return dir;
}

/** The built program as npm left it: `sqlite3` is the files that its install script added, or null if npm dropped it. */
function installation({ sqlite3 = {}, download = 'none', make = undefined }) {
  const root = folder({ 'package.json': readFileSync('package.json'), 'node_modules/.keep': '' });
  cpSync('dist/bundle', join(root, 'dist/bundle'), { recursive: true });
  for (const name of ['dist/apps', 'dist/web', 'workflows']) symlinkSync(resolve(name), join(root, name));
  for (const name of readdirSync('node_modules').filter((name) => name !== 'sqlite3'))
    symlinkSync(resolve('node_modules', name), join(root, 'node_modules', name));
  if (sqlite3) {
    for (const name of ['package.json', 'binding.gyp', 'deps', 'lib', 'src'])
      cpSync(join('node_modules/sqlite3', name), join(root, 'node_modules/sqlite3', name), { recursive: true });
    writeFiles(join(root, 'node_modules/sqlite3'), sqlite3);
  }
  const tools = folder({ make: `#!/bin/sh\n${make}\n` });
  chmodSync(join(tools, 'make'), 0o755);
  const env = {
    PATH: make ? `${tools}:${process.env.PATH}` : barePath(),
    TMPDIR: folder(),
    XDG_STATE_HOME: folder(),
    FARHAND_DATABASE_URL: '',
    FARHAND_SHARE_DATABASE_URL: '',
    ...{ CXX: '', MAKE: '', PYTHON: '', NODE_PATH: '' },
    npm_config_cache: folder(),
    npm_config_build_from_source: '',
    // No headers may be downloaded, whichever Node runs the product.
    npm_config_nodedir: resolve(process.execPath, '../..'),
    npm_config_sqlite3_binary_host: `http://127.0.0.1:${releases.address().port}/${download}`,
  };
  const program = join(root, 'dist/bundle/farhand.js');
  const launch = (command, args, more = {}) => {
    const child = spawn(command, args, { env: { ...process.env, ...env, ...more } });
    const ending = Promise.all([once(child, 'exit'), text(child.stdout), text(child.stderr)]);
    return Object.assign(
      ending.then(([[code], stdout, stderr]) => ({ code, stdout, stderr })),
      { child },
    );
  };
  return {
    root,
    env,
    run: (args, more) => launch(NODE, ['--max-opt=1', program, ...args], more),
    shell: (command, more) => launch('/bin/sh', ['-c', command], more),
    start: (args, more) => startFarhand(args, { ...env, ...more }, program),
    binding: join(root, 'node_modules/sqlite3', BINDING),
  };
}

async function shareAndRead({ start }) {
  const shared = await start(['share', folder({ 'a.txt': 'shared' }), '--port', '0']);
  const session = await new Caller(shared.url, shared.token).session(shared.project);
  expect(JSON.stringify(await session.ok('read_files', { items: [{ path: 'a.txt' }] }))).toContain('shared');
  await shared.stop();
  return shared.log();
}

test('where npm ran no scripts, the first start downloads the binding, with no compiler', async () => {
  const farhand = installation({ download: 'good' });
  expect(await shareAndRead(farhand)).toContain('SQLite does not load (its binding is not installed), so Farhand is');
  expect(await farhand.run(['install-sqlite'])).toEqual({ code: 0, stdout: 'SQLite is ready.\n', stderr: '' });
});

test("a company's mirror is trusted by SSL_CERT_FILE, and reached directly if NO_PROXY says so", async () => {
  const { env, tls, asked } = await startCompany({ 'mirror.corp.test': '127.0.0.1' });
  const port = await listen(createSecureServer(tls, (_, answer) => answer.end(archives.good)));
  const mirror = { npm_config_sqlite3_binary_host: `https://mirror.corp.test:${port}`, NO_PROXY: 'corp.test' };
  const { stdout } = await installation({ download: 'good' }).run(['install-sqlite'], { ...env, ...mirror });
  expect([stdout, asked]).toEqual(['SQLite is ready.\n', []]);
});

test('a download that needs a later glibc is replaced by a compiled binding, though two commands start together', async () => {
  const farhand = installation({ sqlite3: { [BINDING]: TOO_NEW }, download: 'too-new', make: QUICK_MAKE });
  const [log, other] = await Promise.all([shareAndRead(farhand), farhand.run(['install-sqlite'])]);
  expect(other.code).toBe(0);
  expect(log + other.stderr).toMatch(IS_LINUX ? /needs glibc 9\.[^]*Compiling/ : /Compiling/);
  expect(readFileSync(farhand.binding).equals(GOOD)).toBe(true);
  expect(readdirSync(join(farhand.binding, '..'))).toEqual(['node_sqlite3.node']);
  expect(readdirSync(farhand.env.TMPDIR).filter((name) => name.startsWith('farhand-sqlite'))).toEqual([]);
});

test("an installation that cannot be written gets a binding in the user's state", async () => {
  // A file in the folder's place stops root too.
  const farhand = installation({ sqlite3: { build: '' }, download: 'good' });
  const nowhere = await farhand.run(['install-sqlite'], { XDG_STATE_HOME: join(farhand.root, 'package.json') });
  expect(nowhere.stderr).toMatch(/can write neither to .*sqlite3 nor to .*package.json\/farhand\. /);

  expect((await farhand.run(['install-sqlite'])).code).toBe(0);
  expect(await shareAndRead(farhand)).not.toContain('SQLite');
});

test('doctor survives a binding that crashes Node, and its command replaces it', async () => {
  const farhand = installation({ sqlite3: { [BINDING]: GOOD.subarray(0, 8192) }, download: 'good', make: 'exit 1' });
  const { stdout } = await farhand.run(['doctor']);
  const [, command] = /^WARN +sqlite +SQLite does not load .*\n +next: Run: (.*)$/m.exec(stdout);
  expect((await farhand.shell(command)).code).toBe(0);
  expect(readFileSync(farhand.binding).equals(GOOD)).toBe(true);
});

test('an interruption stops the compiler and leaves nothing behind', async () => {
  const pidFile = join(folder(), 'pid');
  const farhand = installation({ make: `echo $$ > ${pidFile}.new; mv ${pidFile}.new ${pidFile}; exec sleep 120` });
  const starting = farhand.run(['server', '--port', '0']);
  const compiler = await eventually(() => readFileSync(pidFile, 'utf8').trim());
  starting.child.kill('SIGTERM');
  expect((await starting).code).toBe(0);
  const states = () => execFileSync('ps', ['-A', '-o', 'pid=,stat='], { encoding: 'utf8' });
  await eventually(() => expect(states()).not.toMatch(new RegExp(`^ *${compiler} +[^Z ]`, 'm')));
  expect([readdirSync(farhand.env.TMPDIR), existsSync(farhand.binding)]).toEqual([[], false]);
});

test('a failed compile gives the command that shows why, and that mends it once it can', async () => {
  const farhand = installation({ make: `[ "$HAS_ROOM" ] || { echo No space left >&2; exit 2; }\n${QUICK_MAKE}` });
  const { code, stderr } = await farhand.run(['backup', join(folder(), 'backup.gz')]);
  expect([code, stderr.includes('No space left')]).toEqual([78, false]);
  const [, command] = /compiling it failed.* Run: (.*)\n$/.exec(stderr);
  expect(await farhand.shell(command)).toMatchObject({ code: 78, stderr: expect.stringContaining('No space left') });
  expect((await farhand.shell(command, { HAS_ROOM: 'yes' })).stdout).toBe('SQLite is ready.\n');
});

test('with no download and no compiler, it names what is missing', async () => {
  const { code, stderr } = await installation({}).run(['server', '--port', '0']);
  expect(code).toBe(78);
  expect(stderr).toMatch(/\nfarhand: .* cannot be compiled without g\+\+, make, python3\. .* install-sqlite\n$/);
});

test('each command that opens SQLite gives one sentence and a command where npm left sqlite3 out', async () => {
  const farhand = installation({ sqlite3: null });
  const commands = [
    ['server', '--port', '0'],
    ['share', folder(), '--port', '0'],
    ['restore', 'backup.gz'],
    ['workflow', 'serve', '--root', 'workflows'],
    ['workflow', 'census'],
  ];
  const line = `^farhand: SQLite does not load \\(npm left out [^.]*\\. .*npm install --prefix ${farhand.root}.* install-sqlite\n$`;
  for (const { code, stderr } of await Promise.all(commands.map((args) => farhand.run(args)))) {
    expect(stderr).toMatch(new RegExp(line));
    expect(code).toBeGreaterThan(0);
  }
});

test('a runner needs neither SQLite nor a compiler, and doctor does not fail it for that', async () => {
  const farhand = installation({ sqlite3: null });
  const { url } = await startServer();
  const args = [url, folder({ 'a.txt': 'served' }), '--key', SHARED_KEY];
  const { project } = await farhand.start(['connect', ...args]);
  expect((await new Caller(url, SHARED_KEY).ok('run_shell', { project, command: 'cat a.txt' })).stdout_tail).toBe(
    'served',
  );

  const runner = await farhand.run(['doctor', ...args]);
  expect(runner).toMatchObject({ code: 0, stdout: expect.stringMatching(/^SKIP +sqlite .*\n.*install-sqlite$/m) });
});

test('a server on PostgreSQL asks for no binding', async () => {
  const closed = `postgres://farhand@/farhand?host=${folder()}`;
  const { stderr } = await installation({ sqlite3: null }).run(['server', '--port', '0'], {
    FARHAND_DATABASE_URL: closed,
  });
  expect(stderr).toMatch(/^farhand: Cannot connect to FARHAND_DATABASE_URL/m);
});
