import { beforeAll, beforeEach, expect, test } from '@jest/globals';
import {
  Client as StatelessClient,
  StreamableHTTPClientTransport as StatelessTransport,
} from '@modelcontextprotocol/client';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { git } from '../../support/folders.js';
import { SHARED_KEY, connect, startServer } from '../../support/product.js';
import { FIX, brokenShop } from './shop.js';

const dir = brokenShop();
const info = { name: 'test-host', version: '1' };
let server;

beforeAll(async () => {
  server = await startServer();
  await connect(server.url, dir);
});

beforeEach(() => void git(dir, 'reset', '--hard'));

test.each([
  ['2025-11-25', () => new Client(info), StreamableHTTPClientTransport],
  ['2026-07-28', () => new StatelessClient(info, { versionNegotiation: { mode: 'auto' } }), StatelessTransport],
])('the official client of %s fixes a bug, reading only text', async (revision, newClient, Transport) => {
  const client = newClient();
  const requestInit = { headers: { authorization: `Bearer ${SHARED_KEY}` } };
  const transport = new Transport(new URL(`${server.url}/mcp`), { requestInit });
  await client.connect(transport);
  expect(transport.protocolVersion).toBe(revision);
  const listed = (await client.listTools()).tools.map(({ name }) => name);
  let received = 0;
  const call = async (name, args) => {
    expect(listed).toContain(name);
    const { content } = await client.callTool({ name, arguments: args });
    received += Buffer.byteLength(content[0].text);
    return content[0].text;
  };

  const opened = await call('work_on_project', { instruction: 'The total is wrong' });
  const session_id = /session_ref=(\S+)/.exec(opened)[1];
  const test = async () => {
    const text = await call('project_validate', { session_id, action: 'test' });
    if (!text.includes('execution_state=pending')) return text;
    const items = [{ job_id: /job_id=(\S+)/.exec(text)[1] }];
    return call('observe_jobs', { items, wait_secs: 100, wake_on: 'terminal' });
  };

  expect(await test()).toContain('adds tax');
  expect(await call('search_project_texts', { session_id, queries: [{ pattern: 'exports.total' }] })).toContain(
    '=> price - tax;',
  );
  await call('edit_project_files', { session_id, ...FIX });
  expect(await call('run_shell', { session_id, command: `node -p "require('./cart').total(40, 2)"` })).toContain(
    '\n42\n',
  );
  expect(await test()).toContain('exit_code=0');
  expect(await call('finish_coding_task', { session_id })).toMatch(/state=ready_for_review[^]*\+exports.total/);
  await client.close();

  expect(readFileSync(join(dir, 'cart.js'), 'utf8')).toBe('exports.total = (price, tax) => price + tax;\n');
  // The budget for a typical task, with room for checks that go pending. Every user pays for a rise.
  expect(received).toBeLessThan(3200);
});

test('the default list keeps to its budget', async () => {
  const { body, bytes } = await server.caller.rpc('tools/list');
  expect(body.result.tools.length).toBeLessThanOrEqual(22);
  expect(bytes).toBeLessThan(13_000);
});
