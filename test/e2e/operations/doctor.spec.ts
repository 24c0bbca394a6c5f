import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { once } from 'node:events';
import { chmodSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { connect as dial } from 'node:net';
import { join } from 'node:path';
import { parse, stringify } from 'smol-toml';
import { folder, repository } from '../../support/folders.js';
import { runFarhand } from '../../support/processes.js';
import { ADMIN_TOKEN, SHARED_KEY, connect, share, startRunner, startServer } from '../../support/product.js';
import { api } from '../../support/team.js';
import { withoutSandbox } from '../sandbox/support.js';

const app = repository({ 'a.txt': '' });
const stubs = folder({ node: '#!/bin/sh\n' });
const STUBS_FIRST = { PATH: `${stubs}:${process.env.PATH}` };
const notes = folder({ 'a.here': '' });
const LANGUAGES = {
  here: { command: ['sh'], extensions: ['.here'] },
  absent: { command: ['no-such-server'], extensions: ['.absent'] },
};
const proxies = [];
let server, runner;

async function doctor(args, env = {}) {
  const { code, stdout } = await runFarhand(['doctor', ...args, '--json'], env);
  const report = JSON.parse(stdout);
  expect([code, report.ok]).toEqual(report.failed_step ? [1, false] : [0, true]);
  expect(stdout).not.toContain(SHARED_KEY);
  const steps = Object.fromEntries(report.steps.map((finding) => [finding.step, finding]));
  const failure = steps[report.failed_step];
  return { ...steps, failure: failure && `${failure.step}: ${failure.detail} ${failure.next}` };
}

/** The running runner's file, with some settings changed. */
function configWith(changes) {
  const toml = stringify({ ...parse(readFileSync(runner.config, 'utf8')), ...changes });
  return ['--config', join(folder({ 'runner.toml': toml }), 'runner.toml')];
}

/** A reverse proxy in front of the server, with one thing wrong. */
async function proxy({ intercept = () => false, webSockets = true }) {
  const { port } = new URL(server.url);
  const front = createServer((asked, answer) => {
    if (intercept(asked, answer)) return;
    const { method, headers, url: path } = asked;
    const relay = (reply) => reply.pipe(answer.writeHead(reply.statusCode, reply.headers));
    asked.pipe(request({ host: '127.0.0.1', port, method, headers, path }, relay));
  });
  front.on('upgrade', ({ url, headers }, socket) => {
    if (!webSockets) return socket.end('HTTP/1.1 400 Bad Request\r\n\r\n');
    const back = dial(Number(port), '127.0.0.1');
    const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}\r\n`);
    back.write(`GET ${url} HTTP/1.1\r\n${lines.join('')}\r\n`);
    for (const end of [socket, back]) end.on('error', () => [socket, back].map((each) => each.destroy()));
    socket.pipe(back).pipe(socket);
  });
  proxies.push(front);
  await once(front.listen(0, '127.0.0.1'), 'listening');
  return { front, args: [`http://127.0.0.1:${front.address().port}`, '--key', SHARED_KEY] };
}

beforeAll(async () => {
  chmodSync(join(stubs, 'node'), 0o755);
  server = await startServer();
  runner = await startRunner(server.url, { app, notes }, { lsp: { servers: LANGUAGES } }, STUBS_FIRST);
});

afterAll(() => proxies.forEach((front) => front.close()));

test('a sound setup passes each step, and its runner is left alone', async () => {
  const { code, stdout } = await runFarhand(['doctor', '--config', runner.config], STUBS_FIRST);
  expect(stdout.match(/^OK +\w+/gm).map((line) => line.split(/ +/)[1])).toEqual(
    'configuration sandbox server authentication runner project git mcp commands languages disk sqlite'.split(' '),
  );
  expect(stdout).toMatch(/Plain folders.*agent:workstation:notes/);
  expect(code).toBe(0);
  expect(server.log().match(/Runner workstation (dis)?connected/g)).toHaveLength(1);
});

test("shows the running runner's PATH, and says when another node wins there or a language server is missing", async () => {
  writeFileSync(join(notes, 'a.absent'), '');
  const { commands, languages, failure } = await doctor(['--config', runner.config]);
  expect([failure, languages.status, languages.facts]).toEqual([
    undefined,
    'warn',
    { here: 'sh, available', absent: expect.stringContaining('no-such-server is not installed') },
  ]);
  expect(commands).toMatchObject({ status: 'warn', facts: { PATH: STUBS_FIRST.PATH, node: join(stubs, 'node') } });
});

test("takes connect's arguments, and a runner with commands off is no failure", async () => {
  const dir = folder();
  await connect(server.url, dir, { flags: ['--no-commands'] });
  const report = await doctor([`${server.url}/mcp`, dir, '--client-id', 'laptop'], { FARHAND_KEY: SHARED_KEY });
  expect(report).toMatchObject({ failure: undefined, mcp: { status: 'ok' }, commands: { status: 'skip' } });
});

test.each(['ask', 'deny'])('nor is a project whose policy for commands is %s', async (commands) => {
  const policy = (rule) =>
    api(`${server.url}/api/admin`, ADMIN_TOKEN).ok('PATCH projects/agent:workstation:app/policy', { commands: rule });
  await policy(commands);
  const report = await doctor(['--config', runner.config]).finally(() => policy('auto'));
  expect(report).toMatchObject({ failure: undefined, commands: { status: 'skip' } });
});

test('takes the token that share prints', async () => {
  const shared = await share(folder());
  expect(await doctor([shared.mcp_url, '--key', shared.token])).toMatchObject({
    failure: undefined,
    mcp: { status: 'ok' },
  });
});

test.each([
  ['no arguments', () => [], /^configuration: .*--config/],
  ['a misspelt key', () => configWith({ sever_url: 'x' }), /^configuration: .*sever_url/],
  [
    'a project outside the roots',
    () => configWith({ projects: [{ id: 'a', path: folder() }] }),
    /^configuration: .*allowed_roots/,
  ],
  ['https to a plain port', () => [server.url.replace('http', 'https'), '--key', SHARED_KEY], /^server: .*http:\/\//],
  ['a wrong key', () => configWith({ token: 'wc_pat_not-issued-by-this-server' }), /^authentication: .*does not know/],
  ['the admin token', () => configWith({ token: ADMIN_TOKEN }), /^authentication: .*only for admin/],
  ["another group's key", () => configWith({ token: `${SHARED_KEY}-2` }), /^runner: .*same key/],
  ['a runner never started', () => configWith({ client_id: 'other' }), /^runner: .*This key has: .*workstation/],
  [
    'a project added since the start',
    () => configWith({ projects: [{ id: 'new', path: app }] }),
    /^project: .*Restart/,
  ],
])('names the step that fails for %s', async (_, args, expected) => {
  const report = await doctor(args());
  expect(report.failure).toMatch(expected);
  expect(report.mcp.status).toBe('skip');
});

test('names a server that is down, a redirect, and a proxy that drops WebSockets or /mcp', async () => {
  const gone = await proxy({});
  await once(gone.front.close(), 'close');
  expect((await doctor(gone.args)).failure).toMatch(/^server: .*ECONNREFUSED.*Start the server/);
  const moved = await proxy({ intercept: (_, answer) => answer.writeHead(308, { location: server.url }).end() });
  expect((await doctor(moved.args)).failure).toMatch(/^server: .*redirects/);
  expect((await doctor((await proxy({ webSockets: false })).args)).failure).toMatch(/^authentication: .*WebSocket/);
  const noMcp = await proxy({ intercept: ({ url }, answer) => url === '/mcp' && answer.writeHead(403).end('\x1b[2J') });
  const { failure } = await doctor(noMcp.args);
  expect(failure).toMatch(/^mcp: .*proxy/);
  expect(failure).not.toContain('\x1b');
});

test('says what is confined, and fails where nothing can be', async () => {
  const sandbox = async (policy, env = {}) => (await doctor(configWith({ projects: [], policy }), env)).sandbox;
  expect(await sandbox({})).toMatchObject({ status: 'ok', detail: expect.stringContaining('are confined by') });
  expect(await sandbox({ sandbox: 'off' })).toMatchObject({ status: 'warn', detail: expect.stringContaining('NOT') });
  if (process.platform === 'linux')
    expect(await sandbox({}, withoutSandbox())).toMatchObject({
      status: 'fail',
      next: expect.stringContaining('no namespaces'),
    });
});

test('names a broken repository, a folder that has gone, and a runner that has stopped', async () => {
  const args = ['--config', runner.config];
  writeFileSync(join(app, '.git/index'), 'not an index');
  expect(await doctor(args)).toMatchObject({ failure: expect.stringMatching(/^git: .*index/), mcp: { status: 'ok' } });

  renameSync(app, `${app}-moved`);
  const { failure } = await doctor([server.url, '--key', SHARED_KEY, '--client-id', 'workstation']);
  renameSync(`${app}-moved`, app);
  expect(failure).toMatch(/^project: .*moved or deleted/);

  await runner.stop();
  expect((await doctor(args)).failure).toMatch(/^runner: workstation is offline.*farhand runner --config/);
});
