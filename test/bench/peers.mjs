// Everyday calls beside the plainest other way to do the same, and what an idle Farhand costs.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { CONTENT, mcp, startPeer } from './peer.mjs';
import { callsPerSecond, compare, folder, megabytes, start } from './product.mjs';
import { serve, tokenFor } from './team.mjs';

const run = promisify(execFile);
const EMPTY_NEST = `
  const { NestFactory } = await import('@nestjs/core');
  const { FastifyAdapter } = await import('@nestjs/platform-fastify');
  await (await NestFactory.create(class {}, new FastifyAdapter(), { logger: false })).listen(0, '127.0.0.1');
  process.exit(0);`;

async function farhandCalls(url, token, project) {
  const call = await mcp(`${url}/mcp`, { authorization: `Bearer ${token}` });
  const [session_id] = /~s\d+/.exec(await call('work_on_project', { project, instruction: 'Measure' }));
  return { read: () => call('read_files', { session_id, items: [{ path: 'a.txt' }] }) };
}

async function otherCalls(url, path) {
  const call = await mcp(url);
  return { read: () => call('read_text_file', { path }) };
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
  const reads = { farhand: one.read, beside: other.read };
  await compare(reads, 1001);
  const readTimes = await compare(reads, 1001);
  yield { work: 'Read 10 KB, ms', ...readTimes, most: readTimes.beside };
  for (const process of [runner, server, peer]) await process.kill('SIGTERM');

  const starts = {
    farhand: async () => void (await start(['share', dirname(ours), '--port', '0', '--data', folder()])).kill(),
    beside: () => run(process.execPath, ['--input-type=module', '--eval', EMPTY_NEST]),
  };
  const times = await compare(starts, 5);
  yield { work: 'share until ready, ms', ...times, most: 3 * times.beside };
}
