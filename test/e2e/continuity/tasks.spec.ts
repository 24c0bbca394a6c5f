import { beforeAll, describe, expect, test } from '@jest/globals';
import { randomUUID } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { age } from '../../support/database.js';
import type { Caller } from '../../support/caller.js';
import { eventually } from '../../support/eventually.js';
import { folder } from '../../support/folders.js';
import { startRunner, startServer } from '../../support/product.js';

let server;
let runner;
let caller: Caller;
let agent: string;
const dir = folder();
const project = 'shop';
const keyed = (args: object) => ({ idempotency_key: randomUUID(), ...args });
const newTask = async (more = {}) =>
  (await caller.ok('create_agent_task', keyed({ title: 'Do it', instruction: 'Do it well', ...more }))).task.task_id;
const start = (task_id: string) =>
  caller.call('start_agent_task_attempt', keyed({ task_id, assignee_agent_id: agent })).then(({ output }) => output);
const read = async (task_id: string) => (await caller.ok('read_agent_task', { task_id })).task;
const ended = (task_id: string) =>
  eventually(async () => {
    const task = await read(task_id);
    expect(task.state).not.toBe('active');
    return task;
  });
const received = (mark: string) => readFileSync(join(dir, 'received'), 'utf8').split(mark).length - 1;

beforeAll(async () => {
  server = await startServer();
  caller = server.caller;
  const coding_agents = [
    { id: 'scribe', command: ['sh', '-c', 'cat >> received'] },
    { id: 'broken', command: ['sh', '-c', 'exit 3'] },
  ];
  runner = await startRunner(
    server.url,
    { shop: dir, other: folder() },
    { coding_agents, policy: { allow_raw_shell: false } },
  );
  agent = (await caller.ok('create_agent_identity', keyed({ handle: 'Builder', display_name: 'Builder' }))).agent_id;
});

test('a task has one attempt at a time, and ends with it', async () => {
  const task_id = await newTask();
  const attempts = await Promise.all([start(task_id), start(task_id)]);
  expect(attempts.map(({ error_kind = 'won' }) => error_kind).sort()).toEqual(['task_not_ready', 'won']);
  const { attempt_ref } = attempts.find(({ state }) => state);
  const completion = { attempt_ref, outcome: 'succeeded', completion_key: 'k', terminal_result: 'Done' };
  expect((await caller.ok('complete_agent_task_attempt', completion)).replayed).toBe(false);
  expect((await caller.ok('complete_agent_task_attempt', completion)).replayed).toBe(true);
  expect((await caller.fails('complete_agent_task_attempt', { ...completion, outcome: 'failed' })).error_kind).toBe(
    'idempotency_conflict',
  );
  expect(await read(task_id)).toMatchObject({ state: 'succeeded', attempt: { terminal_result: 'Done' } });
  expect((await start(task_id)).error_kind).toBe('task_not_ready');
});

test('a heartbeat holds the lease; once it expires the old attempt is fenced out', async () => {
  const task_id = await newTask();
  const { attempt_ref } = await start(task_id);
  const pass = (minutes: number) => age(server, 'task_attempts', 'leaseExpiresAt', minutes * 60_000);
  await pass(20);
  await caller.ok('heartbeat_agent_task_attempt', { attempt_ref });
  await pass(20);
  expect((await read(task_id)).state).toBe('active');
  await pass(11);
  expect((await caller.ok('list_agent_tasks', { state: 'ready' })).tasks).toMatchObject([{ task_id }]);
  expect(await start(task_id)).toMatchObject({ attempt_fence: 2 });
  expect(
    (await caller.fails('complete_agent_task_attempt', { attempt_ref, outcome: 'failed', completion_key: 'k' }))
      .error_kind,
  ).toBe('attempt_expired');
});

test('only its assignee attempts a task', async () => {
  const other = (await caller.ok('create_agent_identity', keyed({ handle: 'other', display_name: 'Other' }))).agent_id;
  expect((await caller.fails('create_agent_identity', keyed({ handle: 'OTHER', display_name: 'a' }))).agent_id).toBe(
    other,
  );
  const task_id = await newTask({ assignee_agent_id: other });
  expect((await start(task_id)).error_kind).toBe('invalid_arguments');
  await caller.ok('assign_agent_task', { task_id, assignee_agent_id: agent });
  expect((await start(task_id)).state).toBe('active');
});

describe('a provider', () => {
  test('gets the instruction as input, once, and its exit decides the task', async () => {
    const instruction = '--help; $(touch injected) é';
    const task_id = await newTask({ instruction, referenced_project_id: project });
    const { attempt_ref, attempt_id } = await start(task_id);
    const run = (more = {}) =>
      caller.call('start_agent_task_coding_run', { project, attempt_ref, provider_id: 'scribe', ...more });
    expect((await run({ provider_id: 'rm' })).error).toContain('It has: scribe, broken');
    expect((await run({ project: 'other' })).error).toContain('That task is for');
    expect((await caller.ok('reconcile_agent_task_coding_run', { task_id, attempt_id })).job_status).toBe(
      'not_started',
    );
    const [first, second] = await Promise.all([run(), run()]);
    expect([(await ended(task_id)).state, second.output.job_id]).toEqual(['succeeded', first.output.job_id]);
    expect([(await run()).output.state, received(instruction), existsSync(join(dir, 'injected'))]).toEqual([
      'succeeded',
      1,
      false,
    ]);
  });

  test('that fails, fails the task with the reason', async () => {
    const task_id = await newTask();
    await caller.ok('start_agent_task_coding_run', {
      project,
      attempt_ref: (await start(task_id)).attempt_ref,
      provider_id: 'broken',
    });
    expect(await ended(task_id)).toMatchObject({
      state: 'failed',
      attempt: { terminal_reason: 'The job failed: exit code 3' },
    });
  });

  test('gets a submission once, however often it is retried around an outage', async () => {
    const submission = keyed({
      project,
      title: 'Away',
      instruction: 'while away',
      execution: { kind: 'runner', agent_id: agent, provider_id: 'scribe' },
    });
    const { count } = await caller.ok('list_agent_tasks');
    await runner.stop();
    expect((await caller.fails('submit_workbench_work', submission)).error_kind).toBe('agent_offline');
    await runner.start();
    const { task_id } = await caller.ok('submit_workbench_work', submission);
    await ended(task_id);
    expect(await caller.ok('submit_workbench_work', submission)).toMatchObject({
      task_id,
      state: 'succeeded',
      replayed: true,
    });
    expect([received('while away'), (await caller.ok('list_agent_tasks')).count]).toEqual([1, count + 1]);
  });
});

test('the chat route needs the App that was mounted last, and excludes any other route', async () => {
  const inApp = caller.withHeaders({ 'mcp-session-id': 'apps' });
  const submit = ({ endpoint_id, controller_generation }) =>
    caller.call(
      'submit_workbench_work',
      keyed({
        project,
        title: 'a',
        instruction: 'Say hi',
        execution: {
          kind: 'chat',
          agent_id: agent,
          endpoint_id,
          expected_controller_generation: controller_generation,
        },
      }),
    );
  expect((await caller.fails('attach_workbench_chat', { agent_id: agent })).error_kind).toBe('chat_unavailable');
  expect((await submit({})).output.error_kind).toBe('chat_unavailable');
  const [older, newer] = [
    await inApp.ok('attach_workbench_chat', { agent_id: agent }),
    await inApp.ok('attach_workbench_chat', { agent_id: agent }),
  ];
  expect((await submit(older)).output.error_kind).toBe('chat_unavailable');
  const { chat_message, attempt_ref } = (await submit(newer)).output;
  expect(chat_message).toMatch(new RegExp(`^Say hi\\n[^]*attempt_ref ${attempt_ref}`));
  expect(
    (await caller.fails('start_agent_task_coding_run', { project, attempt_ref, provider_id: 'scribe' })).error_kind,
  ).toBe('attempt_already_dispatched');
});
