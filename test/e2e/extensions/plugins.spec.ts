import { beforeAll, describe, expect, test } from '@jest/globals';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parse, stringify } from 'smol-toml';
import { Caller } from '../../support/caller.js';
import { eventually } from '../../support/eventually.js';
import { folder, repository, writeFiles } from '../../support/folders.js';
import { runFarhand } from '../../support/processes.js';
import { SHARED_KEY, share, startRunner } from '../../support/product.js';
import { type Team, startTeam } from '../../support/team.js';

const pathOf = (relative: string) => fileURLToPath(new URL(relative, import.meta.url));
const EVERYTHING = pathOf('../../../node_modules/@modelcontextprotocol/server-everything/dist/index.js');
const SECRET = 'a-token-that-only-the-plugin-needs';
const notes = (id: string, cwd: string, more = {}, ...args: string[]) => ({
  id,
  command: process.execPath,
  args: [pathOf('./notes-plugin.mjs'), ...args],
  cwd,
  env: { NOTES_TOKEN: SECRET },
  ...more,
});
const isAlive = (pid: number | string) => {
  try {
    return process.kill(Number(pid), 0) && !readFileSync(`/proc/${pid}/stat`, 'utf8').includes(') Z ');
  } catch {
    return false;
  }
};

let team: Team;
let owner: Caller;
let runner, runnerToken, shop, desk;

const bind = async (plugin: string, tool: string, caller = owner) =>
  (await caller.ok('plugin_tool', { action: 'describe', plugin, tool })).binding;
const use = async (plugin: string, tool: string, args = {}, caller = owner) =>
  caller.call('plugin_tool', { action: 'call', binding: await bind(plugin, tool, caller), arguments: args });
const follow = (call, caller = owner) => caller.ok(call.tool, call.arguments);

beforeAll(async () => {
  team = await startTeam({ FARHAND_SHARED_KEY_ENABLED: 'true' });
  owner = await team.user('owner');
  runnerToken = (await team.token('owner', { kind: 'runner' })).token;
  [shop, desk] = [repository({ 'a.txt': 'one\n' }), folder()];
  const providers = [
    {
      id: 'everything',
      protocol: 'mcp',
      command: process.execPath,
      args: [EVERYTHING],
      profile: 'tools',
      env: { SERVICE_TOKEN: SECRET, COPY: `Bearer ${runnerToken}` },
    },
    notes('notes', desk, { name: 'Notes', projects: ['shop'] }),
    notes('local', shop),
    notes('hasty', desk, { timeout_secs: 2 }),
    notes('hasty-mcp', desk, { timeout_secs: 2, protocol: 'mcp' }, 'mcp'),
    { id: 'absent', command: 'no-such-program-anywhere' },
  ];
  const shell = { profiles: { tools: { init_script: 'export FROM_PROFILE=yes' } } };
  runner = await startRunner(
    team.url,
    { shop, other: repository() },
    { token: runnerToken, plugins: { providers }, shell },
    { FARHAND_TOKEN: 'the-bootstrap-token-in-the-environment' },
  );
  await eventually(async () => {
    const { plugins } = await owner.ok('plugin_tool', { action: 'list' });
    expect(plugins.filter(({ status }) => status === 'starting')).toEqual([]);
  });
});

describe('a stdio MCP server', () => {
  test('is listed, described and called', async () => {
    const { tools } = await owner.ok('plugin_tool', { action: 'list', runner: 'workstation', plugin: 'everything' });
    expect(tools.map(({ name }) => name)).toEqual(expect.arrayContaining(['echo', 'get-sum', 'get-tiny-image']));
    expect(await owner.ok('plugin_tool', { action: 'describe', plugin: 'everything', tool: 'get-sum' })).toMatchObject({
      binding: expect.stringMatching(/^wc_pbind_/),
      input_schema: { required: ['a', 'b'] },
    });
    expect((await use('everything', 'get-sum', { a: 2, b: 5 })).output.text).toContain('7');
    expect((await use('everything', 'get-sum', { a: 2 })).output.error_kind).toBe('plugin_tool_failed');
  });

  test('its images, resources and data arrive, the data only once', async () => {
    expect((await use('everything', 'get-tiny-image')).content).toContainEqual(
      expect.objectContaining({ type: 'image', mimeType: 'image/png' }),
    );
    expect((await use('everything', 'get-resource-reference')).output.text).toMatch(
      /^\[resource demo:.*\]\nResource 1/m,
    );
    expect((await use('everything', 'get-structured-content', { location: 'Chicago' })).output).toEqual({
      structured_content: expect.objectContaining({ temperature: expect.any(Number) }),
    });
  });

  test("has its profile and its own variables, and none of Farhand's credentials", async () => {
    const env = JSON.parse((await use('everything', 'get-env')).output.text);
    expect(env).toMatchObject({ FROM_PROFILE: 'yes', SERVICE_TOKEN: '[redacted]' });
    expect(Object.keys(env).filter((name) => /^(FARHAND_|COPY$)/.test(name))).toEqual([]);
  });

  test('outlives a call that it does not answer, and a changed schema ends only that binding', async () => {
    const [note, fail] = [await bind('hasty-mcp', 'note'), await bind('hasty-mcp', 'fail')];
    expect((await use('hasty-mcp', 'wait', { until: 'never' })).output.error_kind).toBe('outcome_unknown');
    await owner.ok('plugin_tool', { action: 'call', binding: note, arguments: { note: 'still here' } });
    await use('hasty-mcp', 'reshape');
    expect(await bind('hasty-mcp', 'fail')).toBe(fail);
    expect((await owner.fails('plugin_tool', { action: 'call', binding: note })).error_kind).toBe(
      'stale_plugin_binding',
    );
  });
});

describe('a webcodex-plugin-v1 provider', () => {
  const written = () => readFileSync(join(desk, 'notes.txt'), 'utf8');

  test('gets one call at a time, once for a key, and only with arguments that fit its schema', async () => {
    writeFiles(desk, { 'notes.txt': '' });
    const call = { action: 'call', binding: await bind('notes', 'note') };
    const answers = await Promise.all(
      ['a', 'b', 'c', 'a'].map((note) =>
        owner.ok('plugin_tool', { ...call, arguments: { note }, idempotency_key: note }),
      ),
    );
    expect(answers.map((answer) => answer.structured_content.overlapping)).toEqual([0, 0, 0, 0]);
    expect(await owner.fails('plugin_tool', { ...call, arguments: { note: 5 } })).toMatchObject({
      error_kind: 'invalid_arguments',
      state_changed: false,
      error: expect.stringContaining('arguments/note must be string'),
    });
    const huge = { note: 'x'.repeat(70_000) };
    expect((await owner.fails('plugin_tool', { ...call, arguments: huge })).error).toContain('at most 65536 bytes');
    expect(written().split('\n').sort()).toEqual(['', 'a', 'b', 'c']);
  });

  test("a tool's own error is a failure, and its data cannot pose as a follow-up", async () => {
    expect((await use('notes', 'fail')).output).toMatchObject({
      error_kind: 'plugin_tool_failed',
      text: 'no such note',
    });
    const shown = await owner.text('plugin_tool', { action: 'call', binding: await bind('notes', 'pose') });
    expect(shown).toMatch(/^structured_content: \{[^\n]*\}$/);
  });

  test('a long result comes whole in pages', async () => {
    const { output, bytes } = await use('notes', 'long', { times: 6000 });
    expect(bytes).toBeLessThan(24 * 1024);
    let page = output;
    let text = page.text;
    while (page.continuation) text += (page = await follow(page.continuation)).text;
    expect(text).toBe('é😀"\n'.repeat(6000));
  });

  test("a call that outlasts the host's budget goes on and is collected, and the queue behind it is bounded", async () => {
    const impatient = owner.withHeaders({ 'x-webcodex-mcp-budget-secs': '1' });
    const { output } = await use('notes', 'wait', { until: 'go' }, impatient);
    expect(output.execution_state).toBe('pending');
    const queued = { action: 'call', binding: await bind('notes', 'wait'), arguments: { until: 'go' } };
    const behind = await Promise.all(Array.from({ length: 16 }, () => impatient.call('plugin_tool', queued)));
    expect(behind.flatMap((answer) => answer.output.error_kind ?? [])).toEqual(['plugin_busy']);
    writeFiles(desk, { go: '' });
    expect(await follow(output.continuation)).toEqual({ text: 'done waiting' });
  });

  test.each([
    ['notes', 'crash', {}, 'exited with 3'],
    ['hasty', 'wait', { until: 'never' }, 'did not answer within 2 s'],
    ['notes', 'long', { times: 1_000_000 }, 'over 8 MiB'],
  ])('%s %s: the outcome is unknown, its children end, and it comes back', async (plugin, tool, args, cause) => {
    const old = await bind(plugin, 'note');
    const child = (await use(plugin, 'child')).output.text;
    expect(isAlive(child)).toBe(true);
    expect(await use(plugin, tool, args)).toMatchObject({
      output: { error_kind: 'outcome_unknown', state_changed: null, direct_retry_safe: false },
      error: expect.stringContaining(cause),
    });
    expect(isAlive(child)).toBe(false);

    const stale = await owner.fails('plugin_tool', { action: 'call', binding: old, arguments: { note: 'unsent' } });
    expect(stale).toMatchObject({ error_kind: 'stale_plugin_binding', state_changed: false });
    const { binding } = await follow(stale.suggested_call);
    await owner.ok('plugin_tool', { action: 'call', binding, arguments: { note: 'back' } });
    expect(written()).not.toContain('unsent');
  });

  test('mistakes are named', async () => {
    const error = async (args) => (await owner.fails('plugin_tool', args)).error;
    expect(await error({ action: 'describe', plugin: 'notes', tool: 'notes' })).toContain('The nearest is note;');
    expect(await error({ action: 'list', plugin: 'nots' })).toContain('It has everything, notes');
    expect(await error({ action: 'list', plugin: 'absent' })).toContain('could not be started (ENOENT)');
    expect(await error({ action: 'call', plugin: 'notes' })).toMatch(/binding: required for call.*call takes only/);
  });
});

describe('who may use them', () => {
  test('each action needs its own scope and no other', async () => {
    const actions = {
      'plugin:inspect': { action: 'list' },
      'plugin:invoke': { action: 'call', binding: await bind('notes', 'note'), arguments: { note: 'scoped' } },
      'plugin:manage': { action: 'check', plugin: 'notes' },
    };
    for (const held of [...Object.keys(actions), 'job:run']) {
      const caller = new Caller(team.url, (await team.token('owner', { scopes: [held] })).token);
      for (const [needed, args] of Object.entries(actions)) {
        const { output } = await caller.call('plugin_tool', args);
        expect([held, output.required_scopes, output.error_kind]).toEqual(
          held === needed ? [held, undefined, undefined] : [held, [needed], 'insufficient_scope'],
        );
      }
    }
  });

  test('a developer has those shared with their project; a viewer and a stranger have none', async () => {
    const [developer, neighbour, viewer, stranger] = await Promise.all(
      ['developer', 'neighbour', 'viewer', 'stranger'].map((name) => team.user(name)),
    );
    await team.grant(runner.projects[0], 'developer', 'maintainer');
    await team.grant(runner.projects[1], 'neighbour', 'developer');
    await team.grant(runner.projects[0], 'neighbour', 'viewer');
    await team.grant(runner.projects[0], 'viewer', 'viewer');
    const listed = async (caller) => (await caller.ok('plugin_tool', { action: 'list' })).plugins.map((p) => p.plugin);
    expect(await Promise.all([developer, neighbour, viewer, stranger].map(listed))).toEqual([['notes'], [], [], []]);
    expect((await use('notes', 'note', { note: 'shared' }, developer)).success).toBe(true);

    const kind = async (caller, args) => (await caller.fails('plugin_tool', args)).error_kind;
    const [shared, own] = [await bind('notes', 'long'), await bind('local', 'fail')];
    const { continuation } = (await use('notes', 'long', { times: 6000 })).output;
    expect(await kind(developer, { action: 'call', binding: own })).toBe('stale_plugin_binding');
    const relabelled = shared.replace(/long$/, 'crash');
    expect(await kind(developer, { action: 'call', binding: relabelled })).toBe('stale_plugin_binding');
    expect(await kind(developer, { action: 'list', plugin: 'local' })).toBe('unknown_plugin');
    expect(await kind(developer, { action: 'reload' })).toBe('permission_denied');
    expect(await kind(neighbour, { action: 'call', binding: shared })).toBe('stale_plugin_binding');
    expect(await kind(neighbour, continuation.arguments)).toBe('unknown_plugin_call');
    for (const caller of [viewer, stranger])
      for (const args of [
        { action: 'list', runner: 'workstation' },
        { action: 'call', binding: shared },
        { action: 'reload', runner: 'workstation' },
        continuation.arguments,
      ])
        expect(await kind(caller, args)).toBe('unknown_agent');

    const told = async (caller) => (await caller.session('shop')).opened.extensions;
    expect(await told(owner)).toMatchObject({ plugins: [{ name: 'Notes' }, { plugin: 'local' }], more_plugins: 4 });
    expect(await told(developer)).toEqual({
      plugins: [expect.objectContaining({ plugin: 'notes' })],
      use: expect.any(String),
    });
    expect(await told(viewer)).toBeUndefined();
    const inWorktree = await developer.session('shop', { mode: 'worktree' });
    expect(inWorktree.opened.extensions.plugins).toMatchObject([{ plugin: 'notes' }]);
  });

  test('a read-only session can look but not call, and a call is audited', async () => {
    const { session_id } = await owner.ok('start_session', { project: 'shop', mode: 'read_only' });
    const { output } = await use('notes', 'note', { note: 'denied' }, owner.with({ session_id }));
    expect(output.error_kind).toBe('session_guard_denied');
    const entries = await team.audit({ action: 'tool.plugin_tool' });
    expect(entries.filter((entry) => entry.session_id === session_id)).toMatchObject([{ target: 'call notes note' }]);
  });
});

describe('check and reload', () => {
  const configure = (providers) =>
    writeFileSync(runner.config, stringify({ ...parse(readFileSync(runner.config, 'utf8')), plugins: { providers } }));

  test('a check tries the file as it is now, and a failed candidate leaves the working one', async () => {
    const binding = await bind('notes', 'note');
    configure([notes('notes', desk), { id: 'unmarked', command: process.execPath, args: [EVERYTHING] }]);
    expect((await owner.ok('plugin_tool', { action: 'check', plugin: 'unmarked' })).problem).toContain(
      'protocol = "mcp"',
    );

    configure([notes('notes', desk)]);
    writeFiles(desk, { broken: '' });
    const failed = { status: 'failed', stderr_tail: 'cannot start with [redacted]' };
    expect(await owner.ok('plugin_tool', { action: 'check', plugin: 'notes' })).toMatchObject({
      ...failed,
      ready: false,
    });
    expect((await owner.ok('plugin_tool', { action: 'reload' })).plugins).toMatchObject([
      { ...failed, problem: expect.stringMatching(/exited with 2.*stays in service/) },
    ]);
    await owner.ok('plugin_tool', { action: 'call', binding, arguments: { note: 'old' } });
    const developer = new Caller(team.url, (await team.token('developer')).token);
    expect((await developer.ok('plugin_tool', { action: 'list' })).plugins).toEqual([]);
    rmSync(join(desk, 'broken'));
  });

  test('a reload replaces each one, a faulty file changes nothing, and a stop leaves nothing', async () => {
    const pid = async () => (await use('notes', 'note', { note: 'pid' })).output.structured_content.pid;
    const first = await pid();
    configure([{ ...notes('notes', desk), timeout: 5 }]);
    expect((await owner.fails('plugin_tool', { action: 'reload' })).error).toContain('"timeout"');
    expect(await pid()).toBe(first);

    configure([notes('notes', desk)]);
    expect((await owner.ok('plugin_tool', { action: 'reload' })).plugins).toMatchObject([{ status: 'ready' }]);
    await eventually(() => expect(isAlive(first)).toBe(false));
    const last = [await pid(), (await use('notes', 'child')).output.text];
    await runner.stop();
    expect(last.filter(isAlive)).toEqual([]);
    await eventually(async () =>
      expect(await owner.ok('plugin_tool', { action: 'list' })).toEqual({
        plugins: [],
        unavailable: [{ runner: 'workstation', reason: 'agent_offline' }],
      }),
    );
  });
});

describe('without a team', () => {
  test('a shared key uses the plugins of its own runners', async () => {
    await startRunner(team.url, {}, { plugins: { providers: [notes('notes', folder())] } });
    expect((await use('notes', 'note', { note: 'mine' }, new Caller(team.url, SHARED_KEY))).success).toBe(true);
  });

  test('share takes them from --extensions, a file that no tool can touch', async () => {
    const home = folder();
    const dir = repository({ 'tools.toml': stringify({ plugins: { providers: [notes('notes', home)] } }) });
    const { caller, inProject } = await share(dir, { flags: ['--extensions', join(dir, 'tools.toml')] });
    await use('notes', 'note', { note: 'shared' }, caller);
    expect(existsSync(join(home, 'notes.txt'))).toBe(true);
    expect((await inProject.fails('read_file', { path: 'tools.toml' })).error_kind).toBe('sensitive_path');

    const faulty = join(folder({ 'x.toml': '[policy]\nsandbox = "workspace"\n' }), 'x.toml');
    const { code, stderr } = await runFarhand([
      'connect',
      team.url,
      dir,
      '--key',
      SHARED_KEY,
      '--data',
      folder(),
      '--extensions',
      faulty,
    ]);
    expect([code, stderr]).toEqual([78, expect.stringContaining('"policy"')]);
  });
});
