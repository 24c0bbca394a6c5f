import { beforeAll, expect, test } from '@jest/globals';
import type { Caller } from '../../support/caller.js';
import { repository } from '../../support/folders.js';
import { connect, startServer } from '../../support/product.js';

let server;
let runner;
let caller: Caller;
const open = (instruction = 'Talk') => caller.session(runner.project, { instruction });
const post = async (session: Caller, kind: string, message: string, more = {}) =>
  (await session.ok('post_session_message', { kind, message, ...more })).message_id;
const texts = async (session: Caller, filters = {}) =>
  (await session.ok('list_session_messages', filters)).messages.map(({ message }) => message);

beforeAll(async () => {
  server = await startServer();
  caller = server.caller;
  runner = await connect(server.url, repository({ 'a.txt': 'one\n', 'sub/b.txt': 'two\n' }));
});

test('messages are listed newest first, under every filter at once, without credentials', async () => {
  const session = await open();
  const question = await post(session, 'question', 'Which port?');
  await post(session, 'answer', 'Use token=hunter2hunter2', { reply_to: question });
  await post(session, 'answer', 'Unrelated');
  expect(await texts(session)).toEqual(['Unrelated', 'Use token=[redacted]', 'Which port?']);
  expect(await texts(session, { kind: 'answer', reply_to: question })).toEqual(['Use token=[redacted]']);
  const { continuation } = await session.ok('list_session_messages', { limit: 2 });
  expect(await texts(caller, continuation.arguments)).toEqual(['Which port?']);
  expect(
    (await (await open()).fails('post_session_message', { kind: 'note', message: 'a', reply_to: question })).error_kind,
  ).toBe('session_message_not_found');
  expect((await caller.ok('read_session_summary', { session_id: session.opened.session_id })).counts.messages).toBe(3);
});

test('a delivery key posts once', async () => {
  const session = await open();
  const ids = await Promise.all([1, 2, 3].map(() => post(session, 'note', 'Once', { delivery_key: 'k' })));
  expect([new Set(ids).size, await texts(session)]).toEqual([1, ['Once']]);
  expect(
    (await session.fails('post_session_message', { kind: 'note', message: 'Other', delivery_key: 'k' })).error_kind,
  ).toBe('idempotency_conflict');
});

test('a message that needs acknowledging comes whole once, then as a reminder, until _wc.ack or _wc.resolve', async () => {
  const session = await open();
  const long = `Mind the cache. ${'More. '.repeat(30)}`.trim();
  const [first, second] = [
    await post(session, 'risk', long, { requires_ack: true }),
    await post(session, 'question', 'Done?', { requires_ack: true }),
  ];
  const inbox = async (_wc = {}) =>
    (await session.call('read_files', { items: [{ path: 'a.txt' }], _wc })).output.inbox;
  expect(await inbox()).toMatchObject([{ message_id: first, message: long }, { message_id: second }]);
  expect(await inbox()).toMatchObject([{ message: expect.stringMatching(/^Mind.*…$/) }, { message: 'Done?' }]);
  expect(await inbox({ ack: [first] })).toMatchObject([{ message_id: second }]);
  expect(await inbox({ resolve: { message_id: second, resolution: 'Yes' } })).toBeUndefined();
  expect((await session.ok('list_session_messages', { status: 'resolved' })).messages).toMatchObject([
    { message_id: second, resolution: 'Yes' },
  ]);
  const lost = await session.ok('list_project_files', {
    _wc: { resolve: { message_id: 'wc_msg_none', resolution: 'a' } },
  });
  expect(lost.not_recorded).toContain('has no message wc_msg_none');
});

test("an App's result does not use up a message's whole showing, and a reminder says where the rest is", async () => {
  const session = await open();
  const long = 'Mind the cache. '.repeat(10).trim();
  await post(session, 'risk', long, { requires_ack: true });
  expect((await session.ok('present_work_result')).inbox).toBeUndefined();
  const [whole, reminder] = [await session.ok('list_project_files'), await session.ok('list_project_files')];
  expect(whole.inbox).toMatchObject([{ message: long }]);
  expect([whole, reminder].map(({ inbox_next }) => inbox_next.includes('list_session_messages'))).toEqual([
    false,
    true,
  ]);
});

test('a todo is completed once, under a fence that any reply breaks', async () => {
  const [session, worker] = [await open(), await open()];
  const message_id = await post(session, 'todo', 'Rename it');
  const fence = async () => (await session.ok('get_session_assignment', { message_id })).assignment_fence;
  const complete = (expected_assignment_fence: string, completion_key: string, answer = 'Renamed') =>
    session.call('complete_session_message', {
      message_id,
      answer,
      completion_key,
      expected_assignment_fence,
      _wc: { record: worker.opened.session_ref },
    });
  const early = await fence();
  await post(session, 'guidance', 'Keep the old name as an alias', { reply_to: message_id });
  expect((await complete(early, 'k')).output.error_kind).toBe('assignment_stale');
  const current = await fence();
  const [won, lost] = (await Promise.all([complete(current, 'k'), complete(current, 'j')]))
    .map(({ output }) => output)
    .sort((a) => (a.error_kind ? 1 : -1));
  expect(lost).toMatchObject({ error_kind: 'already_completed', answer_message_id: won.answer_message_id });
  const repeats = [await complete(current, 'k'), await complete(current, 'j')];
  expect(repeats.filter(({ success }) => success).map(({ output }) => output)).toEqual([{ ...won, replayed: true }]);
  expect((await session.ok('list_session_messages', { kind: 'answer' })).messages).toMatchObject([
    { author_session_id: worker.opened.session_id },
  ]);
  expect((await session.fails('get_session_assignment', { message_id: won.answer_message_id })).error_kind).toBe(
    'session_message_not_todo',
  );
});

test('a full session drops chatter, and keeps its open todos and its decisions', async () => {
  const session = await open();
  await post(session, 'todo', 'Still to do');
  await post(session, 'decision', 'Use SQLite');
  for (let n = 0; n < 200; n++) await post(session, 'note', `Note ${n}`);
  expect(await texts(session, { offset: 197 })).toEqual(['Note 2', 'Use SQLite', 'Still to do']);
});

test("a session's execution context applies to its commands that name none", async () => {
  const execution_context = { default_cwd: 'sub', default_shell: 'bash' };
  const { session_id } = await caller.ok('start_session', { project: runner.project, execution_context });
  const run = async (more = {}) =>
    (await caller.ok('run_shell', { session_id, command: 'ls; echo "${BASH_VERSION:+bash}"', ...more })).stdout_tail;
  expect([await run(), await run({ cwd: '.' })]).toEqual(['b.txt\nbash\n', 'a.txt\nsub\nbash\n']);
});

test('a closed session is still read, takes no message, and is never replaced by a new one', async () => {
  const session = await open();
  await post(session, 'note', 'Last words');
  await caller.ok('close_session', { session_id: session.opened.session_id });
  const { count } = await caller.ok('list_sessions', { project: runner.project });
  expect(await texts(session)).toEqual(['Last words']);
  expect((await session.fails('post_session_message', { kind: 'note', message: 'a' })).error_kind).toBe(
    'session_closed',
  );
  expect((await session.fails('work_on_project', { instruction: 'Go on' })).error_kind).toBe('session_closed');
  expect((await caller.ok('list_sessions', { project: runner.project })).count).toBe(count);
});

test('a client that knows no ids finds and resumes its work after a restart', async () => {
  const session = await open('Translate the greeting');
  await session.ok('edit_project_files', {
    changes: [{ path: 'a.txt', edits: [{ old_text: 'one', new_text: 'eins' }] }],
  });
  await post(session, 'decision', 'German first');
  await post(session, 'progress', 'a.txt is done');
  await post(session, 'todo', 'Translate b.txt');
  const { goal } = await caller.ok('create_goal', { title: 'Localise', objective: 'All of it', idempotency_key: 'g' });
  await caller.ok('associate_goal_workflow_session', {
    goal_id: goal.summary.goal_id,
    session_id: session.opened.session_ref,
    idempotency_key: 'l',
  });
  await server.kill();
  await runner.kill();
  await server.start();
  await runner.start();

  const [{ handoff_brief: brief }] = (await caller.ok('read_session_handoff')).sessions;
  expect(brief).toMatchObject({
    instruction: 'Translate the greeting',
    decisions: ['German first'],
    progress: ['a.txt is done'],
    open_todos: [{ message: 'Translate b.txt' }],
    goals: [{ title: 'Localise' }],
    changes: { files: [{ path: 'a.txt' }] },
  });
  const { context } = await caller.ok('list_projects', { _wc: { context: ['workflow.resume'] } });
  expect(context['workflow.resume'].sessions[0]).toMatchObject({
    session_ref: brief.session_ref,
    title: 'Translate the greeting',
  });
  const resumed = await caller.ok('work_on_project', { session_id: brief.session_ref, instruction: 'Carry on' });
  expect(resumed).toMatchObject({ continuation: 'resumed_explicitly', session_id: session.opened.session_id });
});
