// Everyday calls beside the plainest other way to do the same, and what an idle Farhand costs.
import assert from 'node:assert/strict';
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { Agent, request } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';
import { promisify } from 'node:util';
import { freePort } from '../support/servers.mjs';
import { callsPerSecond, compare, folder, megabytes, start } from './product.mjs';

const run = promisify(execFile);
const agent = new Agent({ keepAlive: true });
const PEER = ['@modelcontextprotocol/server-filesystem@2026.8.31', 'mcp-proxy@6.11.8'];
const CONTENT = `${'a line of forty bytes, give or take one\n'.repeat(255)}state: 0\n`;
const EMPTY_NEST = `
  const { NestFactory } = await import('@nestjs/core');
  const { FastifyAdapter } = await import('@nestjs/platform-fastify');
  await (await NestFactory.create(class {}, new FastifyAdapter(), { logger: false })).listen(0, '127.0.0.1');
  process.exit(0);`;

/** The same lean client for both servers. Resolves with `call(name, args)`, which gives the result's text. */
async function mcp(url, given = {}) {
  const protocolVersion = '2025-06-18';
  const headers = { ...given, 'content-type': 'application/json', accept: 'application/json, text/event-stream' };
  let id = 0;
  const send = async (message) => {
    const sent = request(url, { method: 'POST', agent, headers }).end(JSON.stringify({ jsonrpc: '2.0', ...message }));
    const [response] = await once(sent, 'response');
    if (response.headers['mcp-session-id']) headers['mcp-session-id'] = response.headers['mcp-session-id'];
    return text(response);
  };
  const clientInfo = { name: 'bench', version: '1' };
  await send({ id: ++id, method: 'initialize', params: { protocolVersion, capabilities: {}, clientInfo } });
  headers['mcp-protocol-version'] = protocolVersion;
  await send({ method: 'notifications/initialized' });
  return async (name, args) => {
    const answer = await send({ id: ++id, method: 'tools/call', params: { name, arguments: args } });
    const { result } = JSON.parse(answer.slice(answer.indexOf('{')));
    assert.ok(result && !result.isError, answer);
    return result.content[0].text;
  };
}

async function startPeer(dir) {
  const home = folder();
  await run('npm', ['install', '--prefix', home, '--no-audit', '--no-fund', '--ignore-scripts', ...PEER]);
  const [bin, port] = [join(home, 'node_modules/.bin'), await freePort()];
  const args = ['--host', '127.0.0.1', '--port', port, '--', join(bin, 'mcp-server-filesystem'), dir];
  const proxy = spawn(join(bin, 'mcp-proxy'), args, { stdio: 'ignore' });
  process.on('exit', () => proxy.kill());
  const url = `http://127.0.0.1:${port}/mcp`;
  for (let tries = 0; !(await mcp(url).catch(() => undefined)); tries++) {
    assert.ok(tries < 100, 'The peer did not start.');
    await setTimeout(200);
  }
  return url;
}

/** Each call changes the file, from what the last one left. */
function editing(edit) {
  let state = 0;
  return () => edit(`state: ${state}`, `state: ${++state}`);
}

const [ours, theirs] = [folder(), folder()];
for (const dir of [ours, theirs]) writeFileSync(join(dir, 'a.txt'), CONTENT);
const key = 'the-shared-key-of-the-benchmark';
const settings = { FARHAND_SHARED_KEY_ENABLED: 'true', FARHAND_RATE_LIMIT_PER_MINUTE: '0' };
const server = await start(['server', '--port', '0', '--data', folder()], settings);
const runner = await start(['connect', server.url, ours, '--key', key, '--data', folder()]);
const peerUrl = await startPeer(theirs);
const idle = { server: megabytes(server.pid), runner: megabytes(runner.pid) };

async function farhand() {
  const call = await mcp(`${server.url}/mcp`, { authorization: `Bearer ${key}` });
  const [session_id] = /~s\d+/.exec(await call('work_on_project', { project: runner.project, instruction: 'Measure' }));
  const edit = (old_text, new_text) => ({
    path: 'a.txt',
    kind: 'edit',
    edits: [{ kind: 'replace_exact', old_text, new_text }],
  });
  return {
    read: () => call('read_files', { session_id, items: [{ path: 'a.txt' }] }),
    edit: editing((from, to) => call('edit_project_files', { session_id, changes: [edit(from, to)] })),
    shell: () => call('run_shell', { session_id, command: 'true' }),
  };
}

async function filesystem() {
  const [call, path] = [await mcp(peerUrl), join(theirs, 'a.txt')];
  return {
    read: () => call('read_text_file', { path }),
    edit: editing((oldText, newText) => call('edit_file', { path, edits: [{ oldText, newText }] })),
    shell: () => once(spawn('bash', ['-c', 'true']), 'close'),
  };
}

const [one, other] = [await farhand(), await filesystem()];
const table = {};
const enter = (name, { farhand, beside }) =>
  (table[name] = { Farhand: +farhand.toFixed(1), beside: +beside.toFixed(1), ratio: +(farhand / beside).toFixed(2) });
for (const { read } of [one, other]) assert.ok((await read()).includes('state: 0'));
for (const [name, rounds] of [
  ['read', 1001],
  ['edit', 201],
  ['shell', 101],
]) {
  const tasks = { farhand: one[name], beside: other[name] };
  await compare(tasks, rounds);
  enter(`${name}, ms`, await compare(tasks, rounds));
}
assert.equal(readFileSync(join(ours, 'a.txt'), 'utf8'), readFileSync(join(theirs, 'a.txt'), 'utf8'));

const readers = (open) => async () => (await open()).read;
enter('reads a second', {
  farhand: await callsPerSecond(readers(farhand)),
  beside: await callsPerSecond(readers(filesystem)),
});

const starts = {
  farhand: async () => void (await start(['share', ours, '--port', '0', '--data', folder()])).kill(),
  beside: () => run(process.execPath, ['--input-type=module', '--eval', EMPTY_NEST]),
};
enter('start, ms', await compare(starts, 3));
console.table(table);
console.log(`Idle: the server ${idle.server} MB, the runner ${idle.runner} MB.`);
process.exit(0);
