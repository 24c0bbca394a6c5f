// The reference filesystem server behind an HTTP proxy, and one MCP client for it and for Farhand.
import assert from 'node:assert/strict';
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { Agent, request } from 'node:http';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { promisify } from 'node:util';
import { freePort } from '../support/servers.mjs';
import { folder } from './product.mjs';

const run = promisify(execFile);
const agent = new Agent({ keepAlive: true });
const PEER = ['@modelcontextprotocol/server-filesystem@2026.8.31', 'mcp-proxy@6.11.8'];
export const CONTENT = `${'a line of forty bytes, give or take one\n'.repeat(255)}state: 0\n`;

/** The same lean client for both servers. Resolves with `call(name, args)`, which gives the result's text. */
export async function mcp(url, given = {}) {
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

export async function startPeer(dir) {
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
