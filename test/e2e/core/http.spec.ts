import { beforeAll, describe, expect, test } from '@jest/globals';
import { once } from 'node:events';
import { request } from 'node:http';
import { json } from 'node:stream/consumers';
import { Caller } from '../../support/caller.js';
import { repository } from '../../support/folders.js';
import { ADMIN_TOKEN, SHARED_KEY, connect, startServer } from '../../support/product.js';

let server, project;

beforeAll(async () => {
  server = await startServer({
    FARHAND_PUBLIC_URL: 'https://farhand.example.com/',
    FARHAND_ALLOWED_ORIGINS: 'https://app.example.com',
  });
  ({ project } = await connect(server.url, repository({ 'a.txt': 'one\n' })));
});

/** Unlike `fetch`, this can set `Host` and repeat a header. */
async function send(path, { method = 'POST', body = undefined, headers = {} } = {}) {
  const all = {
    authorization: `Bearer ${SHARED_KEY}`,
    ...(body !== undefined && { 'content-type': 'application/json' }),
    ...headers,
  };
  const sent = request(server.url + path, { method, headers: all }).on('error', () => {});
  sent.end(typeof body === 'object' ? JSON.stringify(body) : body);
  const [response] = await once(sent, 'response');
  return { status: response.statusCode, headers: response.headers, body: await json(response) };
}

const statusWith = async (headers) =>
  (await send('/api/tools/call', { body: { tool: 'runtime_status' }, headers })).status;

describe('authentication', () => {
  test.each([
    ['no token', '', /Authorization: Bearer/],
    ['a short key', 'Bearer short', /at least 16/],
    ['an issued token that is not valid', `Bearer wc_pat_${'x'.repeat(40)}`, /does not know this token/],
  ])('%s gets 401 and the next step', async (_, authorization, advice) => {
    for (const path of ['/mcp', '/api/tools/call', '/api/tools/list']) {
      const { status, headers, body } = await send(path, { body: {}, headers: { authorization } });
      expect([status, headers['www-authenticate'], body.output.error_kind]).toEqual([
        401,
        expect.stringMatching(/^Bearer realm="farhand", .*resource_metadata="https:\/\/farhand.example.com\//),
        'unauthorized',
      ]);
      expect(body.error).toMatch(advice);
    }
  });

  test('the admin token gets 403 on the tools', async () => {
    const { status, body } = await new Caller(server.url, ADMIN_TOKEN).rpc('tools/list');
    expect([status, body.output.error_kind]).toEqual([403, 'permission_denied']);
  });

  test("another key's group cannot tell a project, a ref or a session from one that does not exist", async () => {
    const { opened } = await server.caller.session(project);
    const stranger = new Caller(server.url, 'the-key-of-another-group');
    expect(await stranger.ok('list_projects')).toMatchObject({ projects: [] });
    expect(await stranger.ok('list_agents')).toMatchObject({ agents: [] });
    for (const selector of [project, opened.project_ref, 'agent:laptop:absent']) {
      expect(await stranger.fails('git_status', { project: selector })).toMatchObject({
        error_kind: 'unknown_project',
        error: `You have no project "${selector}". list_projects names yours.`,
      });
    }
    for (const session_id of [opened.session_id, opened.session_ref]) {
      expect((await stranger.fails('git_status', { session_id })).error_kind).toBe('unknown_session_id');
    }
  });
});

describe('Host and Origin', () => {
  test.each(['localhost:9', 'FARHAND.example.com', 'farhand.example.com:443', '192.0.2.7:8080', '[::1]:8080'])(
    'Host %s is served',
    async (host) => {
      expect(await statusWith({ host })).toBe(200);
    },
  );

  test('a rebound name is refused, with the setting that would allow it', async () => {
    const { status, body } = await send('/mcp', { body: {}, headers: { host: 'rebound.example.net' } });
    expect([status, body.error]).toEqual([403, expect.stringContaining('FARHAND_PUBLIC_URL')]);
  });

  test.each([
    ['https://farhand.example.com', 200],
    ['https://app.example.com', 200],
    ['http://localhost:6274', 200],
    ['http://farhand.example.com', 403],
    ['https://localhost.example.net', 403],
    ['null', 403],
  ])('Origin %s gets %i', async (origin, status) => {
    expect(await statusWith({ origin })).toBe(status);
  });
});

describe('REST', () => {
  const items = [{ path: 'a.txt' }];

  test('every form of call reaches the same tool', async () => {
    const answers = await Promise.all([
      send('/api/tools/call', { body: { tool: 'read_files', params: { project, items } } }),
      send('/api/tools/call', { body: { tool: 'read_files', params_json: JSON.stringify({ project, items }) } }),
      send('/api/actions/read_files', { body: { project, items } }),
    ]);
    expect(answers.map(({ body }) => body.output.items[0].output.text)).toEqual(['one\n', 'one\n', 'one\n']);
  });

  test('recording_session_id puts the call in that ledger', async () => {
    const { session_id } = (await server.caller.session(project)).opened;
    await send('/api/tools/call', { body: { tool: 'list_projects', recording_session_id: session_id } });
    const { events } = await server.caller.ok('session_summary', { session_id });
    expect(events.map(({ tool }) => tool)).toEqual(['work_on_project', 'list_projects']);
  });

  test('the tools and the status can be fetched', async () => {
    const { body } = await send('/api/tools/list', { method: 'GET' });
    expect(body.output.tools.map(({ name }) => name)).toEqual(
      expect.arrayContaining(['read_files', 'register_project']),
    );
    expect((await send('/api/runtime/status', { method: 'GET' })).body.output.agents).toEqual([
      expect.objectContaining({
        client_id: 'laptop',
        status: 'online',
        commands: 'sandboxed',
        platform: expect.any(String),
      }),
    ]);
  });

  test.each([
    ['broken JSON', '/api/tools/call', '{"tool":', 400, 'invalid_arguments'],
    ['a misnamed field', '/api/tools/call', { tool: 'list_projects', arguments: {} }, 400, 'invalid_arguments'],
    ['broken params_json', '/api/tools/call', { tool: 'list_projects', params_json: '{' }, 400, 'invalid_arguments'],
    ['an unknown route', '/api/nothing', {}, 404, 'not_found'],
  ])('%s is answered in the envelope', async (_, path, body, status, error_kind) => {
    expect(await send(path, { body })).toMatchObject({
      status,
      body: { success: false, output: { error_kind, state_changed: false } },
    });
  });

  test('a body past the limit is refused from its length alone', async () => {
    const { status, body } = await send('/mcp', { body: '{', headers: { 'content-length': String(17 * 2 ** 20) } });
    expect([status, body.error]).toEqual([413, expect.stringContaining('16 MiB')]);
  });

  test.each([
    { 'x-webcodex-mcp-profile': '' },
    { 'x-webcodex-mcp-profile': ['direct', 'direct'] },
    { 'x-webcodex-mcp-budget-secs': '0' },
    { 'x-webcodex-mcp-budget-secs': '1.5' },
  ])('the header %j fails before any tool runs', async (headers) => {
    expect(await statusWith(headers)).toBe(400);
  });
});

describe('public routes', () => {
  test('/healthz needs no token', async () => {
    expect(await (await fetch(`${server.url}/healthz`)).json()).toMatchObject({ status: 'ok' });
  });

  test("/openapi.json is within a GPT Action's limits, and each of its paths is served", async () => {
    const document = await (await fetch(`${server.url}/openapi.json`)).json();
    const operations = Object.entries(document.paths);
    expect(document.servers).toEqual([{ url: 'https://farhand.example.com' }]);
    expect(operations.length).toBeLessThanOrEqual(30);
    expect(document.paths['/api/tools/call'].post.operationId).toBe('callRuntimeTool');
    expect(document.paths['/api/actions/read_files'].post['x-openai-isConsequential']).toBe(false);
    expect(document.paths['/api/actions/edit_project_files'].post['x-openai-isConsequential']).toBe(true);
    for (const [path, { post }] of operations) {
      expect(post.description.length).toBeLessThanOrEqual(300);
      const { body } = await send(path, { body: { no_such_argument: 1 } });
      expect([path, body.output.error_kind]).toEqual([path, 'invalid_arguments']);
    }
  });
});
