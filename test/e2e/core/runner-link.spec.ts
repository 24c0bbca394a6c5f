import { afterAll, beforeAll, beforeEach, describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { WebSocket } from 'ws';
import { Caller } from '../../support/caller.js';
import { eventually } from '../../support/eventually.js';
import { deafRunner, flood } from '../../support/fake-runners.js';
import { flakyLink } from '../../support/flaky-link.js';
import { folder, repository, writeFiles } from '../../support/folders.js';
import { damaged, reshaping, seeded } from '../../support/fuzz.js';
import { meddlingLink } from '../../support/meddling-link.js';
import { runFarhand } from '../../support/processes.js';
import { SHARED_KEY, connect, startRunner, startServer } from '../../support/product.js';
import { ended, observe, until } from '../jobs/support.js';

let server, caller;

beforeAll(async () => {
  server = await startServer({ FARHAND_HEARTBEAT_SECS: '2' });
  ({ caller } = server);
});

const read = async (project, as = caller) =>
  (await as.ok('read_files', { project, items: [{ path: 'a.txt' }] })).items[0].output.text;
const statusOf = async (client_id) => (await caller.ok('list_agents', { client_id })).agents[0].status;
const grow = { changes: [{ path: 'a.txt', edits: [{ old_text: 'x', new_text: 'x+' }] }] };

test('an offline runner is told apart from an unknown project, and is used again when it returns', async () => {
  const runner = await connect(server.url, folder({ 'a.txt': 'x' }), { clientId: 'returning' });
  const work = await caller.session(runner.project);
  expect(await runner.stop()).toBe(0);
  await eventually(async () => expect(await statusOf('returning')).toBe('offline'));

  expect(await work.fails('edit_project_files', grow)).toMatchObject({
    error_kind: 'agent_offline',
    state_changed: false,
    recovery_kind: 'wait',
  });
  expect((await caller.fails('work_on_project', { project: runner.project, instruction: 'New' })).error_kind).toBe(
    'agent_offline',
  );
  expect((await work.ok('work_on_project', { instruction: 'Resume' })).workspace).toMatchObject({
    reason: expect.stringContaining('offline'),
  });
  expect((await caller.ok('list_projects', { client_id: 'returning' })).projects[0].offline).toBe(true);

  await runner.start();
  await work.ok('edit_project_files', grow);
});

test('both ends notice a link that died silently, and the runner dials until it is back', async () => {
  const link = await flakyLink(server.url);
  const runner = await connect(link.url, folder({ 'a.txt': 'x' }), { clientId: 'sleeper' });
  link.drop();
  await eventually(async () => expect(await statusOf('sleeper')).toBe('offline'));
  await eventually(() => expect(runner.log()).toContain('The server went silent'));
  link.cut();
  expect(await eventually(() => read(runner.project))).toBe('x');
});

test('a runner that talks and does not read is dropped', async () => {
  const runner = await connect(server.url, folder(), { clientId: 'deaf' });
  const hangUp = await deafRunner(caller, 'deaf');
  await runner.exited;
  expect((await flood(caller.with({ project: runner.project }), 16)).error).toContain('offline');
  expect(await statusOf('deaf')).toBe('offline');
  hangUp();
});

test('an edit whose answer was lost with the link happens once, and its result arrives', async () => {
  const dir = folder({ 'a.txt': 'x' });
  const link = await flakyLink(server.url);
  const { project } = await connect(link.url, dir, { clientId: 'cut' });
  link.drop({ toServer: true });
  const edit = caller.ok('edit_project_files', { project, ...grow });
  await eventually(() => expect(readFileSync(join(dir, 'a.txt'), 'utf8')).toBe('x+'));
  link.cut();
  expect((await edit).changed).toBe(true);
  expect(await read(project)).toBe('x+');
});

test('an edit whose answer died with the runner is reported as unknown, and is not sent again', async () => {
  const dir = folder({ 'a.txt': 'x' });
  const link = await flakyLink(server.url);
  const runner = await connect(link.url, dir, { clientId: 'killed' });
  const args = { project: runner.project, idempotency_key: 'lost', ...grow };
  link.drop({ toServer: true });
  const edit = caller.fails('edit_project_files', args);
  await eventually(() => expect(readFileSync(join(dir, 'a.txt'), 'utf8')).toBe('x+'));
  await runner.kill();
  link.cut();
  await runner.start();
  expect(await edit).toMatchObject({ error_kind: 'outcome_unknown', state_changed: null, direct_retry_safe: false });
  expect((await caller.fails('edit_project_files', args)).error_kind).toBe('outcome_unknown');
  expect(await read(runner.project)).toMatch(/^x\+?$/);
});

test('only the newest instance of a client id gets work, and a ref stays pinned to its folder', async () => {
  const [first, second] = ['old', 'new'].map((text) => join(folder({ 'app/a.txt': text }), 'app'));
  const older = await connect(server.url, first, { clientId: 'twin' });
  const { project_ref, session_id } = (await caller.session(older.project)).opened;
  const newer = await connect(server.url, second, { clientId: 'twin' });

  expect(await older.exited).toBe(78);
  expect(older.log()).toContain('A newer runner has connected as twin');
  expect(newer.log()).toContain(`served ${older.project} (${first}), which this one does not`);
  expect(newer.project).toBe(older.project);
  expect(await read(newer.project)).toBe('new');
  for (const pinned of [{ project: project_ref }, { session_id }]) {
    expect(await caller.fails('list_project_files', pinned)).toMatchObject({
      error_kind: 'unknown_project',
      error: expect.stringContaining('another folder'),
    });
  }

  await older.start();
  expect(await read(project_ref)).toBe('old');
});

test('the result of a job counts, though another runner of that name did not know it', async () => {
  const dir = folder();
  const older = await connect(server.url, dir, { clientId: 'doubled' });
  const work = caller.with({ project: older.project });
  const { job_id } = await work.ok('run_job', { command: `${until('go')}; echo done` });
  await connect(server.url, dir, { clientId: 'doubled' });
  await older.exited;
  expect((await observe(work, job_id)).status).toBe('lost');
  writeFiles(dir, { go: '' });
  await older.start();
  expect(await ended(work, job_id)).toMatchObject({ status: 'completed', stdout_tail: 'done\n' });
});

test("so does a check's, and a task's", async () => {
  const shop = repository({
    '.gitignore': 'go\n',
    '.farhand/checks.toml': `[checks.unit]\ncommand = '${until('go')}'\n`,
  });
  const settings = { client_id: 'paired', coding_agents: [{ id: 'slow', command: ['sh', '-c', until('go')] }] };
  const older = await startRunner(server.url, { shop }, settings);
  const work = await caller.session('shop');
  const keyed = (tool, args) => caller.ok(tool, { idempotency_key: tool, ...args });
  const { agent_id } = await keyed('create_agent_identity', { handle: 'builder', display_name: 'Builder' });
  const { task_id } = (await keyed('create_agent_task', { title: 'Do it', instruction: 'Do it' })).task;
  const { attempt_ref } = await keyed('start_agent_task_attempt', { task_id, assignee_agent_id: agent_id });
  await caller.ok('start_agent_task_coding_run', { project: 'shop', attempt_ref, provider_id: 'slow' });
  const checking = work.call('project_validate', { check: 'unit' });
  await eventually(async () => expect((await work.ok('list_jobs')).jobs).toMatchObject([{ status: 'running' }]));
  const states = async () => [
    (await work.ok('validation_summary')).validation.latest_status,
    (await caller.ok('read_agent_task', { task_id })).task.state,
  ];
  await startRunner(server.url, { shop }, settings);
  await Promise.all([older.exited, checking]);
  expect((await states())[1]).toBe('active');
  writeFiles(shop, { go: '' });
  await older.start();
  await eventually(async () => expect(await states()).toEqual(['passed', 'succeeded']));
});

test('a runner that wakes from sleep does not displace the one started since', async () => {
  const link = await flakyLink(server.url);
  const asleep = await connect(link.url, folder(), { clientId: 'waker' });
  link.drop();
  const awake = await connect(server.url, folder({ 'a.txt': 'awake' }), { clientId: 'waker' });
  link.cut();
  expect(await asleep.exited).toBe(78);
  expect(await read(awake.project)).toBe('awake');
});

test("the same client id under another key replaces nobody's runner", async () => {
  const key = 'the-key-of-another-group';
  const [mine, theirs] = ['mine', 'theirs'].map((text) => join(folder({ 'common/a.txt': text }), 'common'));
  const { project } = await connect(server.url, mine, { clientId: 'common' });
  await connect(server.url, theirs, { clientId: 'common', key });
  expect([await read(project), await read(project, new Caller(server.url, key))]).toEqual(['mine', 'theirs']);
});

test('a refused key stops the start, with the reason', async () => {
  const { code, stderr } = await runFarhand(['connect', server.url, folder(), '--key', 'short', '--data', folder()]);
  expect([code, stderr]).toEqual([78, expect.stringContaining('401. A shared key needs at least 16 characters')]);
});

test.each([
  [999, 'Upgrade the server'],
  [1, 'greeting is malformed'],
])('a runner whose greeting in protocol %d cannot be read is told what to run', async (protocol, advice) => {
  const socket = new WebSocket(`${server.url.replace('http', 'ws')}/api/agents/ws`, {
    headers: { authorization: `Bearer ${SHARED_KEY}` },
  });
  await once(socket, 'open');
  socket.send(JSON.stringify({ type: 'hello', protocol }));
  const [code, reason] = await once(socket, 'close');
  expect([code, String(reason)]).toEqual([4002, expect.stringContaining(advice)]);
});

describe('messages that are damaged on the way', () => {
  const CALLS = [
    ['read_files', { items: [{ path: 'a.txt' }, { path: 'none' }] }],
    ['search_project_texts', { queries: [{ pattern: 'x' }] }],
    ['list_project_files', {}],
    ['list_project_files', { path: 'none' }],
    ['git_status', {}],
    ['edit_project_files', { ...grow, dry_run: true }],
    ['apply_unified_diff', { diff: '--- a/a.txt\n+++ b/a.txt\n@@ -1 +1 @@\n-y\n+z\n' }],
  ] as const;
  const noise = damaged(['{"type":"event","name":"jobs.changed","payload":{"jobId":"a"}}', '{"type":"cancel"}', '[]']);
  let link, runner, work;

  beforeAll(async () => {
    link = await meddlingLink(server.url);
    // With this file's short heartbeat, the runner would drop a server that a busy machine had only held up.
    link.toRunner = (frame) => [frame.replace('"heartbeatMs":2000', '"heartbeatMs":60000')];
    runner = await connect(link.url, repository({ 'a.txt': 'x' }), { clientId: 'meddled', flags: ['--no-commands'] });
    work = caller.with({ project: runner.project });
  });
  beforeEach(() => void (link.toServer = link.toRunner = (frame) => [frame]));
  afterAll(() => link.close());

  test.each(['toServer', 'toRunner'])('%s give a result or a named error, and keep the link', async (direction) => {
    const crashes = [];
    for (const [[name, args], reshape, junk] of fc.sample(
      fc.tuple(fc.constantFrom(...CALLS), reshaping, noise),
      seeded(60),
    )) {
      let sent;
      // The true frame follows, for when the other has lost its id.
      link[direction] = (frame) => [junk, (sent = reshape(frame)), frame];
      const text = await work.text(name, args);
      // A kind of error that this server does not know is its internal_error too, but with the runner's own words.
      if (/failed unexpectedly|error_kind=(timeout|agent_offline)/.test(text)) crashes.push(sent.slice(0, 400));
    }
    expect(crashes).toEqual([]);
    expect(runner.log()).not.toContain('No link');
  });

  const failure = (details) =>
    `"type":"failure","error":{"kind":"not_found","message":"","next":"","stateChanged":false,"details":${details}}`;
  test.each([
    ['a failure without its error', 'toServer', '"type":"failure"'],
    ['details that pose as the kind', 'toServer', failure('{"error_kind":{}}')],
    ['deep nesting', 'toServer', failure(`{"a":${'['.repeat(20_000)}${']'.repeat(20_000)}}`)],
    ['a million bad items', 'toServer', `"type":"result","output":{"paths":[${'{},'.repeat(1_000_000)}{}]}`],
    ['a request without its operation', 'toRunner', '"type":"request"'],
  ])('%s fails the call as malformed', async (_, direction, fields) => {
    link[direction] = (frame) => [`{"id":"${JSON.parse(frame).id}",${fields}}`];
    expect(await work.fails('git_status')).toMatchObject({
      error_kind: 'agent_capability_unavailable',
      error: expect.stringContaining('malformed'),
    });
  });
});

test('runners come back by themselves after the server restarts', async () => {
  const { project } = await connect(server.url, folder({ 'a.txt': 'x' }), { clientId: 'patient' });
  expect(await server.stop()).toBe(0);
  await server.start();
  expect(await eventually(() => read(project))).toBe('x');
});
