import { afterEach, describe, expect, jest, test } from '@jest/globals';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { once } from 'node:events';
import { existsSync, realpathSync } from 'node:fs';
import { get } from 'node:http';
import { join } from 'node:path';
import { serveHttp } from '../../../apps/cli/src/workflow/serve-http.js';
import { serveSettings } from '../../../apps/cli/src/workflow/serve-settings.js';
import { folder, writeFiles } from '../../support/folders.js';
import { runFarhand, startFarhand } from '../../support/processes.js';
import { serveWith } from './client.js';
import { PRESS, activity, use, workflow } from './press.js';
import { SURVEY } from './survey.js';

afterEach(() => jest.restoreAllMocks());

async function statusOf(url: string, headers = {}) {
  const [response] = await once(get(url, { headers, agent: false }), 'response');
  return response.resume().statusCode;
}

describe('serve', () => {
  test('over HTTP runs a workflow from an install folder, and keeps web pages out', async () => {
    const install = folder(
      Object.fromEntries(Object.entries(PRESS).map(([name, text]) => [`workflows/${name}`, text])),
    );
    const server = await startFarhand(
      ['workflow', 'serve', '--transport=http', '--port=0', `--install-dir=${install}`, `--data=${folder()}`],
      {
        HOST: '',
        WORKFLOW_SERVER_REPO: 'acme/press',
        PLANNING_SLUG: 'plans',
      },
    );
    const client = new Client({ name: 'tests', version: '1.0.0' });
    await client.connect(new StreamableHTTPClientTransport(new URL(server.url)));
    await client.callTool({
      name: 'start_session',
      arguments: { workflow_id: 'press', planning_folder: '/any/first' },
    });
    expect(existsSync(join(install, 'projects/press/plans/first/session.json'))).toBe(true);
    const at = (path: string, headers = {}) => statusOf(new URL(path, server.url).href, headers);
    const statuses = [
      at('/health'),
      at('/ready'),
      at('/'),
      at('/mcp', { origin: 'https://page.example' }),
      at('/mcp', { host: 'page.example' }),
    ];
    expect(await Promise.all(statuses)).toEqual([200, 200, 404, 403, 403]);
    expect(await server.stop()).toBe(0);
    await client.close();
  });

  test('listens beyond loopback only with a token, and then asks for it', async () => {
    const noTools = jest.fn();
    await expect(serveHttp(noTools, { host: '0.0.0.0', port: 0, root: '' })).rejects.toThrow(/anyone who can reach/);
    const { url, close } = await serveHttp(noTools, { host: '127.0.0.1', port: 0, root: '', token: 'made-up' });
    const sent = [{}, { authorization: 'Bearer wrong' }, { authorization: 'Bearer made-up' }];
    const statuses = await Promise.all([
      ...sent.map((headers) => statusOf(url, headers)),
      statusOf(url.replace('mcp', 'ready')),
    ]);
    await close();
    // The tools take no GET, so 405 shows that the caller was let in.
    expect(statuses).toEqual([401, 401, 405, 503]);
  });

  test("keeps to the limits that workflow-server's variables set", async () => {
    const limits = {
      BUNDLE_CHARS_PER_TOKEN: '2',
      BUNDLE_HEADROOM_FRACTION: '0.001',
      BATCH_HEADROOM_FRACTION: '0.5',
      BATCH_MAX_ACTIVITIES: '1',
      FAN_MAX_BRANCHES: '2',
    };
    const server = await serveWith(limits, '--root', folder(SURVEY), '--workspace', folder(), '--data', folder());
    try {
      const run = await server.start('survey');
      await run.go('plan');
      const sent = await run.text('get_activity', { context_tokens: 100_000, agent_id: 'worker' });
      expect(sent).toContain('max_activities: 1, budget_chars: 100000, may_continue: false');
      expect(sent).not.toContain('step_techniques:');
      await run.answer('scope', 'all');
      await run.answer('notice', 'ok');
      const move = { activity_id: ['lint', 'probe'], exit: 'planned', variables_changed: { survey_sites: ['a', 'b'] } };
      expect(await run.fails('next_activity', move)).toContain('would open 3 branches, and the most is 2');
    } finally {
      await server.client.close();
    }
  });

  const checkout = realpathSync(folder({ '.worktrees/keep': '' }));
  const settings = (flags: object, env: object) => {
    jest.replaceProperty(process, 'env', env);
    return serveSettings({ root: '/flows', enforcement: 'refuse', ...flags }, '/data');
  };

  test.each([
    [
      { root: undefined },
      { WORKFLOW_DIR: '/a', PORT: 'x', TRANSPORT: '' },
      { local: { root: '/a' }, address: undefined },
    ],
    [{ root: undefined, workflowDir: '/b' }, { WORKFLOW_DIR: '/a' }, { local: { root: '/b' } }],
    [{}, { TRANSPORT: 'http' }, { address: { host: '127.0.0.1', port: 3000 } }],
    [{ port: 1 }, { TRANSPORT: 'http', HOST: '::1', PORT: '2' }, { address: { host: '::1', port: 1 } }],
    [{}, { WORKFLOW_WORKSPACE: '', WORKTREE_ROOT: checkout }, { local: { workspace: checkout } }],
    [{ repo: checkout }, { WORKFLOW_WORKSPACE: '/' }, { local: { workspace: checkout } }],
    [
      { repo: 'git@example.com:a/b.git' },
      { WORKFLOW_SERVER_INSTALL_DIR: '/i' },
      { local: { repo: 'a/b', workspace: '/i/projects/b' } },
    ],
    [{ repo: 'a/b', workspace: join(checkout, '.worktrees') }, {}, { local: { repo: 'a/b', workspace: checkout } }],
    [{}, { WORKFLOW_SERVER_ENGINEERING_DIR: '/e' }, { local: { workspace: '/e', planning: 'artifacts/planning' } }],
    [
      {},
      { BATCH_MAX_ACTIVITIES: '0', BATCH_HEADROOM_FRACTION: '2', FAN_MAX_BRANCHES: '100', BUNDLE_CHARS_PER_TOKEN: ' ' },
      { local: { limits: { batchActivities: 1, batchShare: 1, branches: 32, charsPerToken: 4 } }, ignored: [] },
    ],
    [{}, { MAX_RESPONSE_CHARS: '1' }, { ignored: ['MAX_RESPONSE_CHARS'] }],
  ])('takes its settings from flags, then variables (%#)', (flags, env, expected) => {
    expect(settings(flags, env)).toMatchObject(expected);
  });

  test.each([
    [{ root: undefined }, {}, /No folder of definitions/],
    [{ transport: 'sse' }, {}, /no transport "sse"/],
    [{ transport: 'http' }, { PORT: 'x' }, /PORT is not a number/],
    [{}, { BUNDLE_HEADROOM_FRACTION: '0,8' }, /BUNDLE_HEADROOM_FRACTION is not a number/],
    [{ repo: '../../up/there' }, {}, /neither owner\/name/],
  ])('refuses %j with %j', (flags, env, message) => {
    expect(() => settings(flags, env)).toThrow(message);
  });
});

test('check reads WORKFLOWS_DIR, exits with 0, 1 or 2, and what --emit-untriaged prints makes a ledger', async () => {
  const root = folder({
    'demo/workflow.yaml': workflow('demo'),
    'demo/activities/1-a.yaml': activity('a', { steps: [use('nowhere')] }),
  });
  const check = (...flags: string[]) => runFarhand(['workflow', 'check', ...flags], { WORKFLOWS_DIR: root });
  const failing = [[], ['--root', folder()], ['--only', 'typo'], ['--typo']].map((flags) => check(...flags));
  expect((await Promise.all(failing)).map(({ code }) => code)).toEqual([1, 2, 2, 2]);
  const { code, stdout } = await check('--emit-untriaged');
  const entries = JSON.parse(stdout).map((finding) => ({ ...finding, verdict: 'fix-later', rationale: 'Soon.' }));
  expect([code, entries.length]).toEqual([0, 1]);
  writeFiles(root, { 'triage.json': JSON.stringify({ entries }) });
  expect(await check('--verbose', '--corpus-only', '--only', 'fragments,refs')).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^refs +0 +1$[^]*^fix-later: .*there is no technique nowhere/m),
  });
});

test('profile counts each response once, and parts the orchestrator from its workers', async () => {
  const record = (requestId, second, output_tokens, content = []) =>
    JSON.stringify({
      type: 'assistant',
      requestId,
      timestamp: `2026-01-01T00:00:0${second}Z`,
      message: { content, usage: { input_tokens: 10, cache_read_input_tokens: 100, output_tokens } },
    });
  const call = (id, tool, input = {}) => [{ type: 'tool_use', id, name: `mcp__flows__${tool}`, input }];
  const root = folder({
    'app/s1.jsonl': [
      `\ufeff${record('r1', 1, 1)}`,
      record('r1', 2, 7, call('t1', 'next_activity', { activity_id: 'draft' })),
      '{"type":"user"}',
      '',
      record('r3', 5, 2),
      '{"cut',
    ].join('\r\n'),
    'app/s1/subagents/agent-w.jsonl': [record('r2', 3, 5, call('t2', 'get_activity')), record('r2', 4, 3)].join('\n'),
  });
  const { stdout } = await runFarhand(['workflow', 'profile', 's1', '--root', root, '--json']);
  expect(JSON.parse(stdout)).toMatchObject({
    orchestrator: { responses: 2, input_tokens: 20, output_tokens: 9 },
    by_worker: { 'agent-w': { responses: 1, total_tokens: 115 } },
    timeline: [
      { event: 'next_activity draft', orchestrator_tokens: 117, worker_tokens: 0 },
      { event: 'get_activity', worker_tokens: 115 },
    ],
    unreadable_lines: 1,
  });
});

test("profile lists sessions in workflow-server's form, as far as the end of the opening activity", async () => {
  const line = (minute: number, content: object[], more = {}) =>
    JSON.stringify({ timestamp: `2026-01-01T00:0${minute}:00Z`, message: { content }, ...more });
  const turn = (minute: number, requestId: string, name = 'Read', input = {}) =>
    line(minute, [], {
      requestId,
      message: { content: [{ id: `${name}${minute}`, name, input }], usage: { cache_creation_input_tokens: 100 } },
    });
  const move = (minute: number, session_index: string, activity_id: string) =>
    turn(minute, `r${minute}`, 'mcp__flows__next_activity', { session_index, activity_id });
  const main = [
    move(0, 'META', 'discover-session'),
    move(1, 'WORK', 'draft'),
    turn(1, 'r1', 'Agent'),
    turn(2, 'r2', 'AskUserQuestion'),
    line(4, [{ tool_use_id: 'AskUserQuestion2', content: [{ type: 'text', text: 'Yes.' }] }]),
    move(5, 'WORK', 'proof'),
    turn(6, 'r6', 'Agent'),
  ].join('\n');
  const root = folder({
    'app/abc1.jsonl': main,
    'app/abc1/subagents/agent-early.jsonl': [turn(6, 'w1'), turn(7, 'w2')].join('\n'),
    'app/abc1/subagents/agent-early.meta.json': '{"toolUseId": "Agent1", "description": "Draft"}',
    'app/abc1/subagents/agent-late.jsonl': turn(7, 'w3'),
    'app/abc2.jsonl': main,
  });
  const profile = async (...flags: string[]) =>
    JSON.parse((await runFarhand(['workflow', 'profile', '--json', ...flags])).stdout);
  const [[whole, bare], [full], missing] = await Promise.all([
    profile('--session=abc', `--projects-dir=${root}`),
    profile(`--transcript=${root}/app/abc1.jsonl`, '--window=full'),
    profile(`--transcript=${root}/none.jsonl`),
  ]);
  expect(whole).toMatchObject({
    ...{ sessionId: 'abc1', openingActivity: 'draft', checkpointWaitMin: 2, resultCharsByTool: { AskUserQuestion: 4 } },
    window: { closedBy: 'openingComplete', minutes: 5 },
    main: {
      responses: 4,
      cacheCreationTokens: 400,
      recordSummed: { cacheCreationTokens: 500, cacheCreationRatio: 1.25 },
    },
    workers: [{ description: 'Draft', dispatchOffsetMin: 1, usage: { responses: 2 } }],
  });
  expect([whole.workerTurnsUnread, bare.workerTurnsUnread]).toEqual([undefined, true]);
  expect([full.main.responses, full.workerTotals.responses]).toEqual([5, 3]);
  expect(missing.error).toMatch(/Cannot read .*none.jsonl/);
});
