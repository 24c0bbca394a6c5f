import { beforeAll, describe, expect, test } from '@jest/globals';
import { repository } from '../../support/folders.js';
import { share } from '../../support/product.js';

const REVISION = 'io.modelcontextprotocol/protocolVersion';
const CAPABILITIES = 'io.modelcontextprotocol/clientCapabilities';
const PNG = Buffer.from('89504e470d0a1a0a00', 'hex');

let shared;
beforeAll(async () => void (shared = await share(repository({ 'a.txt': 'é "one"\n', 'a.png': PNG }))));

const GENERATIONS = {
  '2025': () => ({ headers: { 'mcp-protocol-version': '2025-11-25' }, _meta: { progressToken: 1 } }),
  '2026': (name) => ({
    headers: { 'mcp-protocol-version': '2026-07-28', 'mcp-method': 'tools/call', 'mcp-name': name },
    _meta: { [REVISION]: '2026-07-28', [CAPABILITIES]: {} },
  }),
};

describe.each(Object.entries(GENERATIONS))('in %s, a plain call gets the answer that the SDK gives', (_, greet) => {
  /** A parameter that nobody knows sends a call to the SDK, which ignores it. */
  async function bothWays({ name = 'read_files', args = { items: [{ path: 'a.txt' }] }, headers = {}, _meta = {} }) {
    const usual = greet(name);
    const all = {
      authorization: `Bearer ${shared.token}`,
      accept: 'application/json, text/event-stream',
      'content-type': 'application/json',
      ...usual.headers,
      ...headers,
    };
    const params = { name, arguments: { project: shared.project, ...args }, _meta: { ...usual._meta, ..._meta } };
    const [plain, bySdk] = await Promise.all(
      [params, { ...params, unknown: true }].map((params) =>
        fetch(shared.mcp_url, {
          method: 'POST',
          headers: Object.entries(all).filter(([, value]) => value !== undefined),
          body: JSON.stringify({ jsonrpc: '2.0', id: 'a', method: 'tools/call', params }),
        }),
      ),
    );
    const seen = async (response) => [response.status, response.headers.get('content-type'), await response.text()];
    expect(await seen(plain)).toEqual(await seen(bySdk));
    // Only the SDK streams its answer.
    return [plain, bySdk].map((response) => response.headers.has('content-length'));
  }

  test.each([
    ['text', {}],
    ['data', { headers: { 'x-webcodex-mcp-profile': 'host_code_mode' } }],
    ['a failure', { name: 'no_such_tool' }],
    ['an image', { name: 'inspect_project_artifact', args: { path: 'a.png', action: 'image' } }],
  ])('for %s', async (_, call) => {
    expect(await bothWays(call)).toEqual([true, false]);
  });

  test.each([
    { headers: { accept: 'application/json' } },
    { headers: { 'mcp-protocol-version': '1999-01-01' } },
    { headers: { 'mcp-protocol-version': undefined } },
    { headers: { 'mcp-method': 'tools/list' } },
    { headers: { 'mcp-name': 'run_shell' } },
    { headers: { 'mcp-name': undefined } },
    { _meta: { [REVISION]: '2099-01-01' } },
    { _meta: { [CAPABILITIES]: 7 } },
    { _meta: { progressToken: {} } },
  ])('with %j', async (call) => {
    expect((await bothWays(call))[1]).toBe(false);
  });
});
