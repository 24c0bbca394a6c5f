import { beforeAll, describe, expect, test } from '@jest/globals';
import { existsSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { query, stored } from '../../support/database.js';
import { commitAll, folder, git, repository, writeFiles } from '../../support/folders.js';
import { startRunner, startServer } from '../../support/product.js';

let server, runner, caller, app, rules;

beforeAll(async () => {
  app = folder();
  git(app, 'clone', '--quiet', repository({ 'a.txt': 'one\n' }), '.');
  commitAll(app);
  writeFiles(app, { 'a.txt': 'unsaved\n', 'né b.txt': '', '.env': 'KEY=1\n' });
  rules = repository({
    'AGENTS.md': '\ufeffUse tabs.\r\n',
    '.github/copilot-instructions.md': 'A rule.\n'.repeat(500),
    'src/AGENTS.md': 'Nested.\n',
  });
  symlinkSync('AGENTS.md', join(rules, 'CLAUDE.md'));
  server = await startServer();
  runner = await startRunner(server.url, { app, rules, plain: folder() });
  ({ caller } = server);
});

const create = (path) => ({ changes: [{ kind: 'create', path, content: 'x' }] });
const ledger = async (session_id, limit = 200) => (await caller.ok('session_summary', { session_id, limit })).events;

describe('work_on_project', () => {
  test('reports the branch, its upstream and the dirt, which it leaves alone', async () => {
    const { opened } = await caller.session('app');
    expect(opened).toEqual({
      session_id: expect.stringMatching(/^wc_sess_[\w-]{16}$/),
      session_ref: expect.stringMatching(/^~s\d+$/),
      project_ref: expect.stringMatching(/^~p\d+$/),
      resolved_project: 'agent:workstation:app',
      semantic_navigation: { status: 'unavailable' },
      continuation: 'created',
      workspace: {
        status: 'dirty',
        branch: 'main',
        head: git(app, 'rev-parse', '--short=12', 'HEAD').trim(),
        upstream: 'origin/main',
        ahead: 1,
        dirty_paths: ['a.txt', 'né b.txt'],
      },
      instructions: { status: 'none' },
    });
    expect(readFileSync(join(app, 'a.txt'), 'utf8')).toBe('unsaved\n');
  });

  test('works in a plain folder', async () => {
    expect((await caller.session('plain')).opened.workspace).toMatchObject({
      status: 'unavailable',
      reason: expect.stringContaining('not a Git'),
    });
  });

  test('names the rule files, and gives their text only when asked', async () => {
    const { opened } = await caller.session('rules');
    expect(opened.instructions.sources.map(({ path }) => path)).toEqual([
      'AGENTS.md',
      '.github/copilot-instructions.md',
    ]);
    expect(JSON.stringify(opened)).not.toContain('Use tabs');

    const context = ['project.instructions', 'webcodex.workflow', 'nothing'];
    const asked = (await caller.session('rules', { _wc: { context }, guidance_profile: 'direct' })).opened.context;
    expect(asked['project.instructions'].sources).toEqual([
      { path: 'AGENTS.md', text: 'Use tabs.\n' },
      { path: '.github/copilot-instructions.md', text: 'A rule.\n'.repeat(400), continues_at_line: 401 },
    ]);
    expect(asked['webcodex.workflow'].tool_strategy.profile).toBe('direct');
    expect(asked.nothing.unavailable).toContain('project.instructions');
  });

  test('resumes by the session alone, and never falls back to a new one', async () => {
    const { session_id, session_ref } = (await caller.session('app')).opened;
    const resume = { instruction: 'Go on', session_id: session_ref };
    expect(await caller.ok('work_on_project', resume)).toMatchObject({
      session_id,
      continuation: 'resumed_explicitly',
    });

    const before = (await caller.ok('list_sessions', { project: 'app' })).count;
    expect((await caller.fails('work_on_project', { ...resume, project: 'rules' })).error_kind).toBe(
      'session_project_mismatch',
    );
    expect(
      (await caller.fails('work_on_project', { ...resume, project: 'app', session_id: '~s9999' })).error_kind,
    ).toBe('unknown_session_id');
    await caller.ok('close_session', { session_id });
    await caller.ok('close_session', { session_id });
    expect((await caller.fails('work_on_project', resume)).error_kind).toBe('session_closed');
    expect((await caller.ok('list_sessions', { project: 'app' })).count).toBe(before);
    expect((await caller.ok('list_sessions', { project: 'app', lifecycle: 'closed' })).sessions).toEqual([
      expect.objectContaining({ session_id, session_ref, project_ref: expect.stringMatching(/^~p\d+$/) }),
    ]);
  });

  test('with no target, names the projects and picks none', async () => {
    expect(await caller.fails('work_on_project', { instruction: 'Fix it' })).toMatchObject({
      projects: [...runner.projects].sort(),
    });
  });
});

describe('guards', () => {
  test.each([
    ['start_session', { mode: 'read_only' }, [false, false]],
    ['start_session', { deny_write_tools: true }, [false, true]],
    ['start_coding_task', { deny_shell_tools: true }, [true, false]],
    ['start_coding_task', {}, [true, true]],
  ])('%s %j allows [edits, commands] = %j', async (tool, guards, allowed) => {
    const { session_id } = await caller.ok(tool, { project: 'plain', ...guards });
    const work = caller.with({ session_id });
    const results = [
      await work.call('edit_project_files', create(session_id)),
      await work.call('run_shell', { command: 'true' }),
    ];
    expect(results.map(({ output }) => output.error_kind)).toEqual(
      allowed.map((ok) => (ok ? undefined : 'session_guard_denied')),
    );
    await work.ok('list_project_files');
  });

  test('hold when the session only records the call, and through the gateway', async () => {
    const { session_id } = await caller.ok('start_session', { project: 'app', mode: 'read_only' });
    const attempts = [
      caller.fails('edit_project_files', { project: 'app', _wc: { record: session_id }, ...create('guarded') }),
      caller.fails('call_runtime_tool', {
        tool: 'edit_project_files',
        arguments: { session_id, ...create('guarded') },
      }),
    ];
    for (const attempt of attempts) expect((await attempt).error_kind).toBe('session_guard_denied');
    expect(existsSync(join(app, 'guarded'))).toBe(false);
  });
});

describe('the ledger', () => {
  test('holds the calls that name the session or record into it, and no others', async () => {
    const [work, recorder] = [await caller.session('app'), await caller.session('rules')];
    await work.ok('read_files', { items: [{ path: 'a.txt' }], _wc: { record: recorder.opened.session_ref } });
    await work.fails('list_project_files', { path: 'absent' });
    await caller.ok('git_status', { project: 'app' });
    expect((await ledger(work.opened.session_id)).map(({ tool, outcome }) => `${tool} ${outcome}`)).toEqual([
      'work_on_project ok',
      'read_files ok',
      'list_project_files not_found',
    ]);
    expect((await ledger(recorder.opened.session_id)).map(({ tool }) => tool)).toEqual([
      'work_on_project',
      'read_files',
    ]);
  });

  test('keeps the latest 200 calls, and older ones on which the verdict rests', async () => {
    const work = await caller.session('rules');
    const { session_id } = work.opened;
    await work.fails('list_project_files', { path: 'absent', assertion_name: 'exists' });
    await work.ok('git_status', { expected_failure: true });
    await work.ok('git_status');
    const record = () => caller.ok('runtime_status', { _wc: { record: session_id } });
    for (let burst = 0; burst < 12; burst++) await Promise.all(Array.from({ length: 101 }, record));
    const events = await ledger(session_id, 500);
    expect(events.map(({ number }) => number)).toEqual(Array.from({ length: 200 }, (_, at) => 1017 + at));
    // Older ones are dropped once in 1,000 calls.
    const [{ first }] = await query(
      server,
      `SELECT MIN(number) AS first FROM session_events WHERE "sessionId" = '${session_id}'`,
    );
    expect(first).toBeGreaterThan(1);
    expect((await work.ok('finish_coding_task')).task_outcome.blocking_reasons).toEqual(['unexpected_tool_failures']);
  });

  test('takes a NUL in what a call expects', async () => {
    const { session_id } = await caller.ok('start_session');
    const expectation = { assertion_name: 'a\0b', expected_failure_kind: '\0' };
    const status = await caller.ok('runtime_status', { _wc: { record: session_id }, ...expectation });
    expect([status.not_recorded, (await ledger(session_id)).length]).toEqual([undefined, 2]);
  });

  test("leaves credentials and files' text out of the database", async () => {
    const work = await caller.session('plain', { instruction: 'Deploy with password=plain-instruction-secret' });
    await work.ok('run_shell', { command: 'API_TOKEN=plain-command-secret true' });
    await work.ok('edit_project_files', {
      changes: [{ kind: 'create', path: 'body.txt', content: 'plain-file-body' }],
    });
    expect((await ledger(work.opened.session_id)).map(({ subject }) => subject)).toEqual([
      'Deploy with password=[redacted]',
      'API_TOKEN=[redacted] true',
      'body.txt',
    ]);
    const kept = await stored(server);
    expect(kept).toContain('Deploy with password');
    expect(kept).not.toMatch(/plain-(instruction|command|file)/);
  });
});

test('sessions, refs and idempotency keys outlive a killed server', async () => {
  const opening = { project: 'app', instruction: 'Last', idempotency_key: 'opening' };
  const { session_ref, project_ref } = await caller.ok('work_on_project', opening);
  await server.kill();
  await server.start();
  expect(await caller.ok('work_on_project', opening)).toMatchObject({ session_ref, project_ref, replayed: true });
  expect((await ledger(session_ref))[0]).toMatchObject({ tool: 'work_on_project', subject: 'Last' });
});
