// Everyday calls beside the plainest other way to do the same, and what an idle Farhand costs.
import assert from 'node:assert/strict';
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { Agent, request } from 'node:http';
import { dirname, join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { promisify } from 'node:util';
import { freePort } from '../support/servers.mjs';
import { callsPerSecond, compare, folder, megabytes, start } from './product.mjs';
import { serve, tokenFor } from './team.mjs';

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
    let text = '';
    await once(
      response.setEncoding('utf8').on('data', (chunk) => (text += chunk)),
      'end',
    );
    if (response.headers['mcp-session-id']) headers['mcp-session-id'] = response.headers['mcp-session-id'];
    return text;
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
  return { url, kill: () => proxy.kill() };
}

/** Each call changes the file, from what the last one left. */
function editing(edit) {
  let state = 0;
  return () => edit(`state: ${state}`, `state: ${++state}`);
}

async function farhandCalls(url, token, project) {
  const call = await mcp(`${url}/mcp`, { authorization: `Bearer ${token}` });
  const [session_id] = /~s\d+/.exec(await call('work_on_project', { project, instruction: 'Measure' }));
  const change = (old_text, new_text) => ({ path: 'a.txt', edits: [{ old_text, new_text }] });
  return {
    read: () => call('read_files', { session_id, items: [{ path: 'a.txt' }] }),
    edit: editing((from, to) => call('edit_project_files', { session_id, changes: [change(from, to)] })),
  };
}

async function otherCalls(url, path) {
  const call = await mcp(url);
  return {
    read: () => call('read_text_file', { path }),
    edit: editing((oldText, newText) => call('edit_file', { path, edits: [{ oldText, newText }] })),
  };
}

export default async function* peers() {
  const [ours, theirs] = [folder(), folder()].map((dir) => join(dir, 'a.txt'));
  for (const file of [ours, theirs]) writeFileSync(file, CONTENT);
  const server = await serve();
  const key = await tokenFor(server, 'worker', 'runner');
  const runner = await start(['connect', server.url, dirname(ours), '--key', key, '--data', folder()]);
  const peer = await startPeer(dirname(theirs));
  yield { work: 'Idle server, MB', farhand: megabytes(server.pid), most: 180 };
  yield { work: 'Idle runner, MB', farhand: megabytes(runner.pid), most: 110 };

  const token = await tokenFor(server, 'worker', 'user');
  const open = {
    farhand: () => farhandCalls(server.url, token, runner.project),
    beside: () => otherCalls(peer.url, theirs),
  };
  const rates = await callsPerSecond({
    farhand: async () => (await open.farhand()).read,
    beside: async () => (await open.beside()).read,
  });
  yield { work: 'Reads a second, 16 clients', ...rates, least: 2 * rates.beside };

  const [one, other] = [await open.farhand(), await open.beside()];
  for (const { read } of [one, other]) assert.ok((await read()).includes('state: 0'));
  for (const [work, call, rounds] of [
    ['Read 10 KB, ms', 'read', 1001],
    ['Edit it, ms', 'edit', 701],
  ]) {
    const tasks = { farhand: one[call], beside: other[call] };
    await compare(tasks, rounds);
    const times = await compare(tasks, rounds);
    yield { work, ...times, most: times.beside };
  }
  assert.equal(readFileSync(ours, 'utf8'), readFileSync(theirs, 'utf8'));
  for (const process of [runner, server, peer]) await process.kill('SIGTERM');

  const starts = {
    farhand: async () => void (await start(['share', dirname(ours), '--port', '0', '--data', folder()])).kill(),
    beside: () => run(process.execPath, ['--input-type=module', '--eval', EMPTY_NEST]),
  };
  const times = await compare(starts, 5);
  yield { work: 'share until ready, ms', ...times, most: 3 * times.beside };
}
