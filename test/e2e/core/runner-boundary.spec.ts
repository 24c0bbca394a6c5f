import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { on, once } from 'node:events';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { WebSocketServer } from 'ws';
import { folder, repository } from '../../support/folders.js';
import { startRunner } from '../../support/product.js';

// The test is the server here, so nothing is checked before a request reaches the runner.
const server = new WebSocketServer({ host: '127.0.0.1', port: 0 });
let root, outside, ask;

beforeAll(async () => {
  outside = folder({ 'private.txt': 'outside text' });
  root = repository({ 'a.txt': 'inside', '.env': 'KEY=secret' });
  symlinkSync(outside, join(root, 'out'));
  symlinkSync('.env', join(root, 'innocent.txt'));
  server.on('connection', (socket) => {
    socket.send(JSON.stringify({ type: 'ready', heartbeatMs: 600_000 }));
    let requests = 0;
    ask = async (operation, input, project = { id: 'app', root }) => {
      const id = String(++requests);
      socket.send('not JSON');
      socket.send(JSON.stringify({ type: 'request', id, operation, project, input }));
      for await (const [frame] of on(socket, 'message')) if (JSON.parse(frame).id === id) return JSON.parse(frame);
    };
  });
  if (!server.address()) await once(server, 'listening');
  await startRunner(`http://127.0.0.1:${server.address().port}`, { app: root });
});

afterAll(() => server.close());

const read = (path, project) => ask('files.read', { items: [{ path }], maxBytes: 1000 }, project);

test('a file in the project is read', async () => {
  expect((await read('a.txt')).output.items[0].output.text).toBe('inside');
});

test('paths out of the root, secrets and Git data are refused', async () => {
  const reasons = [];
  for (const path of [join(outside, 'private.txt'), '../x', 'out/private.txt', '.env', 'innocent.txt', '.git/config']) {
    reasons.push((await read(path)).output.items[0].reason_code);
  }
  expect(reasons).toEqual([...Array(3).fill('invalid_path'), ...Array(3).fill('sensitive_path')]);
});

test("a root of the server's choosing is refused", async () => {
  expect((await read('private.txt', { id: 'app', root: outside })).error.kind).toBe('unknown_project');
  expect((await ask('projects.atPath', { path: outside, register: true })).error.kind).toBe('path_not_allowed');
});

test('an unknown operation and a malformed input are refused', async () => {
  expect((await ask('files.format_disk', {})).error.kind).toBe('agent_capability_unavailable');
  expect((await ask('files.read', { items: 7 })).error.kind).toBe('invalid_arguments');
});
