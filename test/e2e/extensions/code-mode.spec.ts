import { beforeAll, describe, expect, test } from '@jest/globals';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Caller } from '../../support/caller.js';
import { eventually } from '../../support/eventually.js';
import { repository, writeFiles } from '../../support/folders.js';
import { type Team, startTeam } from '../../support/team.js';

const CHECKS = `
[checks.edited]
command = "grep -q new made.txt"

[checks.slow]
command = "until [ -e go ]; do sleep 0.05; done"
`;
const create = (path: string) =>
  `tools.edit_project_files({changes: [{kind: 'create', path: '${path}', content: 'new'}]})`;

let team: Team;
let owner: Caller;
let dir, project, elsewhere, session;

const run = (source: string, more = {}, caller = session) =>
  caller.call('execute_code_mode', { source, timeout_ms: 20_000, ...more });
const mutate = (source: string, more = {}, caller = session) =>
  caller.call('execute_mutating_code_mode', { source, timeout_ms: 20_000, ...more });

beforeAll(async () => {
  team = await startTeam();
  owner = await team.user('owner');
  dir = repository({
    'a.txt': 'needle é😀\n',
    'b.txt': 'hay\n',
    '.env': 'KEY=1\n',
    '.farhand/checks.toml': CHECKS,
    '.gitignore': 'go\n',
  });
  ({ project } = await team.runner('owner', 'laptop', dir));
  elsewhere = (await team.runner('owner', 'desktop')).project;
  session = await owner.session(project);
});

describe('a cell', () => {
  test('chains calls in its session, follows continuations, and returns only what it prints', async () => {
    const own = await owner.session(project);
    const source = `
      const found = await tools.search_project_texts({queries: [{pattern: 'needle', result_mode: 'files_with_matches'}]});
      const [{path}] = found.output.items[0].output.files;
      const reads = await Promise.all(Array.from({length: 12}, () => tools.read_files({items: [{path}]})));
      text(reads[11].output.items[0].output.text.trim());
      const {suggested_call: next} = (await tools.list_project_files({limit: 1})).output;
      console.log((await tools[next.tool](next.arguments)).success, {a: 1});
      return (await tools.read_file({path: '.env'})).output.error_kind;`;
    expect((await run(source, {}, own)).output).toEqual({
      calls: 16,
      text: 'needle é😀\ntrue {"a":1}\nsensitive_path',
    });
    const { events } = await own.ok('session_summary', { project: null });
    expect(events.filter(({ tool }) => tool === 'read_files')).toHaveLength(12);
  });

  test('has nothing of the host, and nothing of the cell before', async () => {
    await run('globalThis.left = 1');
    const source = `
      text([typeof left, typeof process, typeof require, typeof fetch, typeof setTimeout].join());
      text(text.constructor('return typeof process')());
      await import('node:fs').catch(() => text('no modules'));`;
    expect((await run(source)).output.text).toBe(`${Array(5).fill('undefined').join()}\nundefined\nno modules`);
  });

  test.each([
    ['text(1);\nlet = = 2', 'cell_failed', /SyntaxError.*line 2/],
    ['\n\nnull.x', 'cell_failed', /TypeError.*line 3/],
    ['throw null', 'cell_failed', /It threw/],
    ['await new Promise(() => {})', 'cell_failed', /nothing will settle/],
    ['(function deeper() { deeper() })()', 'cell_failed', /stack overflow/],
    ['JSON.parse("[".repeat(1e6))', 'cell_failed', /stack overflow/],
    ['const all = []; for (;;) all.push({at: all.length})', 'cell_out_of_memory', /64 MiB/],
    ['globalThis.all = []; for (;;) all.push([all.length])', 'cell_out_of_memory', /64 MiB/],
    ['const all = []; for (;;) all.push(new Uint8Array(1e6))', 'cell_out_of_memory', /64 MiB/],
    ['let s = "x"; for (;;) s += s', 'cell_out_of_memory', /64 MiB/],
    ['for (;;) try { tools.git_status() } catch {}', 'cell_call_refused', /at most 32 calls/],
    ['await tools.read_file({path: "x".repeat(3e6)})', 'cell_call_refused', /2 MiB/],
    ['await tools.read_fils({})', 'unknown_tool', /read_files/],
    ['await tools.git_status("x")', 'cell_call_refused', /not an object/],
    ['await tools.git_status({session_id: "~s99"})', 'cell_call_refused', /Leave session_id out/],
    ['await tools.project_validate({action: "test"})', 'cell_call_refused', /Use execute_effectful_code_mode/],
    [`await ${create('never.txt')}`, 'cell_call_refused', /Use execute_mutating_code_mode/],
  ])('%s ends with its cause', async (source, error_kind, error) => {
    expect(await run(source)).toMatchObject({
      output: { error_kind, state_changed: false },
      error: expect.stringMatching(error),
    });
  });

  test.each(['for (;;);', 'for (;;) await 0', '/(a*)*b/.test("a".repeat(99))'])(
    '%s is ended, and its text kept',
    async (loop) => {
      let output;
      // A busy machine may use up the time before the script has printed.
      for (const timeout_ms of [300, 2000, 15_000]) {
        ({ output } = await run(`text('before'); ${loop}`, { timeout_ms }));
        expect(output.error_kind).toBe('cell_timeout');
        if (output.text) break;
      }
      expect(output.text).toBe('before');
    },
  );

  test('other calls and cells go on while one spins', async () => {
    const own = await owner.session(project);
    const lastEvent = async () => (await own.ok('session_summary', { project: null })).events.at(-1);
    const cell = { ...own.defaults, source: 'await tools.git_status(); for (;;);', timeout_ms: 30_000 };
    const hangUp = new AbortController();
    let ended = false;
    const spinning = own
      .rpc('tools/call', { name: 'execute_code_mode', arguments: cell }, { signal: hangUp.signal })
      .catch(() => undefined)
      .finally(() => (ended = true));
    await eventually(async () => expect((await lastEvent()).tool).toBe('git_status'));
    expect((await session.ok('read_file', { path: 'b.txt' })).text).toBe('hay\n');
    expect((await run('return 1 + 1')).output.text).toBe('2');
    expect(ended).toBe(false);
    hangUp.abort();
    await spinning;
    await eventually(async () =>
      expect(await lastEvent()).toMatchObject({ tool: 'execute_code_mode', outcome: 'cell_timeout' }),
    );
  });

  test('more cells than slots take turns', async () => {
    const answers = await Promise.all([1, 2, 3, 4, 5].map((n) => run(`return ${n}`)));
    expect(answers.map(({ output }) => output.text)).toEqual(['1', '2', '3', '4', '5']);
  });

  test('its text and its source are bounded', async () => {
    const { output, bytes } = await run('for (let n = 0; n < 1e4; n++) text("😀\\n".repeat(n))');
    expect([output.truncated, output.text.isWellFormed(), bytes < 24 * 1024]).toEqual([true, true, true]);
    expect((await run(' '.repeat(65_537))).output.error_kind).toBe('invalid_arguments');
  });
});

describe('authority', () => {
  test('no cell reaches commands, jobs, plugins, other cells or another project', async () => {
    for (const tool of [
      'run_shell',
      'list_jobs',
      'plugin_tool',
      'call_runtime_tool',
      'execute_code_mode',
      'cargo_fmt',
      'apply_patch',
    ])
      expect((await mutate(`await tools.${tool}({})`)).error).toContain(`may not call ${tool}`);
    const source = `return (await tools.read_file({project: '${elsewhere}', path: 'a.txt'})).output.error_kind`;
    expect((await run(source)).output.text).toBe('session_project_mismatch');
  });

  test("each call has the caller's scopes and the session's guards", async () => {
    const { token } = await team.token('owner', { scopes: ['project:write', 'job:run'] });
    const blind = new Caller(team.url, token, session.defaults);
    const read = 'return (await tools.read_file({path: "a.txt"})).output.error_kind';
    expect((await mutate(read, {}, blind)).output.text).toBe('insufficient_scope');

    const { session_id } = await owner.ok('start_session', { project, deny_write_tools: true });
    const { output } = await mutate(`await ${create('guarded.txt')}`, {}, owner.with({ session_id }));
    expect(output.effects).toEqual([{ tool: 'edit_project_files', outcome: 'session_guard_denied' }]);
    expect(existsSync(join(dir, 'guarded.txt'))).toBe(false);
  });
});

describe('effects', () => {
  test("an edit lands before the check that is started with it, and both are the session's", async () => {
    const own = await owner.session(project);
    const source = `
      const [, check] = await Promise.all([${create('made.txt')}, tools.project_validate({check: 'edited'})]);
      return check.output.passed`;
    expect((await mutate(source, {}, own)).output).toMatchObject({
      text: 'true',
      effects: [
        { tool: 'edit_project_files', outcome: 'ok' },
        { tool: 'project_validate', outcome: 'ok' },
      ],
    });
    expect((await own.ok('validation_summary')).validation.status).toBe('passed');
    await own.ok('undo_session_changes');
    expect(existsSync(join(dir, 'made.txt'))).toBe(false);
  });

  test('a diff that only a script saw is no review', async () => {
    const own = await owner.session(project);
    const source = `await ${create('unseen.txt')}; return (await tools.show_changes({include_diff: true})).success`;
    const reasons = async () => (await own.ok('finish_coding_task', { include_diff: false })).acceptance.reason_codes;
    expect((await mutate(source, {}, own)).output.text).toBe('true');
    expect(await reasons()).toContain('review_missing');
    await own.ok('show_changes', { include_diff: true });
    expect(await reasons()).not.toContain('review_missing');
  });

  test('a second edit, or one after a check, ends the cell; one that was refused does not count', async () => {
    const twice = await mutate(`await ${create('a.txt')}; await ${create('one.txt')}; await ${create('two.txt')}`);
    expect(twice.output).toMatchObject({ error_kind: 'cell_call_refused', state_changed: true });
    const late = await mutate(`await tools.project_validate({check: 'edited'}); await ${create('late.txt')}`);
    expect(late.error).toContain('before any check');
    expect(['one.txt', 'two.txt', 'late.txt'].map((name) => existsSync(join(dir, name)))).toEqual([true, false, false]);
  });

  test('a timeout rolls nothing back and says so, and a repeat under its key runs nothing', async () => {
    const source = `await ${create('kept.txt')}; for (;;);`;
    const terms = { timeout_ms: 3000, idempotency_key: 'once' };
    const standing = {
      error_kind: 'cell_timeout',
      state_changed: true,
      direct_retry_safe: false,
      effects: [{ outcome: 'ok' }],
    };
    expect((await mutate(source, terms)).output).toMatchObject(standing);
    expect((await mutate(source, terms)).output).toMatchObject({ ...standing, replayed: true });
    expect(readFileSync(join(dir, 'kept.txt'), 'utf8')).toBe('new');
  });

  test('a check that outlasts the cell goes on as a job, even if the script does not say so', async () => {
    const { output } = await session.call('execute_effectful_code_mode', {
      source: 'await tools.project_validate({check: "slow"})',
      timeout_ms: 3000,
    });
    const [{ outcome, continuation }] = output.effects;
    expect(outcome).toBe('pending');
    writeFiles(dir, { go: '' });
    await eventually(async () => expect((await owner.ok(continuation.tool, continuation.arguments)).passed).toBe(true));
  });
});
