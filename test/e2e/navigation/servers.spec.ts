import { beforeAll, describe, expect, it } from '@jest/globals';
import { spawnSync } from 'node:child_process';
import { chmodSync, linkSync, readFileSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { eventually } from '../../support/eventually.js';
import { folder, writeFiles } from '../../support/folders.js';
import { ask, serve, statusOf } from './support.js';

const command = [process.execPath, fileURLToPath(new URL('word-server.mjs', import.meta.url))];
const FILES = { 'a.words': 'apple and apple\n', 'locked.words': 'apple\n', '.env': 'KEY=hidden' };
const APPLE = { path: 'a.words', line: 1, column: 1 };
const hurried = (caller) => caller.withHeaders({ 'x-webcodex-mcp-budget-secs': '7' });

/** A runner with the word server. `started()` gives the title of each process so far. */
async function words(folders, lsp = {}, { writable = [], ...settings } = {}) {
  const STARTS = join(folder({ starts: '' }), 'starts');
  const servers = { words: { command, extensions: ['.words'], env: { STARTS }, restart_on: ['words.cfg'] } };
  const started = () => readFileSync(STARTS, 'utf8').split('\n').filter(Boolean);
  const policy = { writable_paths: [dirname(STARTS), ...writable] };
  return {
    ...(await serve(folders, { ...settings, policy, lsp: { servers, edit_check_ms: 10_000, ...lsp } })),
    started,
  };
}

const pidOf = (title) => parseInt(spawnSync('pgrep', ['-f', `^${title}`]).stdout.toString());
const isAlive = (title) => pidOf(title) > 0;
const gone = (title) => eventually(() => expect(isAlive(title)).toBe(false));

describe('a server added by configuration', () => {
  let dir, work, started;
  const count = async () => (await ask(work, 'find_references', APPLE)).locations.length;
  const write = (path, content) => work.ok('write_project_file', { path, content });

  beforeAll(async () => {
    dir = folder(FILES);
    // With the runner's data inside the project, where it must not pass for a change.
    const product = await words({ app: dir }, {}, { data_dir: join(dir, 'state'), writable: [dir] });
    [work, started] = [await product.session('app'), product.started];
  });

  it('is not started by opening a session, asking its status, editing, or a bad question', async () => {
    expect(work.opened.semantic_navigation.languages).toEqual(['words']);
    expect(await work.ok('get_lsp_status')).toMatchObject({ detected_languages: ['words'], runs_project_code: false });
    expect((await write('cold.words', 'wrong\n')).new_errors).toBeUndefined();
    const refusals = [
      [{ column: undefined }, 'invalid_arguments', /symbol.*give the name on that line, or its column/],
      [{ column: undefined, symbol: 'absent' }, 'invalid_range', /has no "absent"/],
      [{ line: 9 }, 'invalid_range', /has 1 lines, not 9/],
      [{ column: 17 }, 'invalid_range', /has 15 characters, not 17/],
      [{ path: 'absent.words' }, 'not_found', /does not exist/],
      [{ path: '../a.words' }, 'invalid_path', /\.\./],
      [{ path: '.env' }, 'sensitive_path', /secrets policy/],
      [{ path: 'notes.txt' }, 'lsp_unsupported', /\.words.*\[lsp.servers\]/],
    ] as const;
    for (const [change, error_kind, error] of refusals)
      expect(await work.fails('hover', { ...APPLE, ...change })).toMatchObject({
        error_kind,
        error: expect.stringMatching(error),
      });
    expect(started()).toEqual([]);
  });

  it('gives no empty answer while it indexes, and starts once for many callers', async () => {
    writeFiles(dir, { indexing: '' });
    const [references, diagnostics, symbols] = await Promise.all([
      hurried(work).fails('find_references', APPLE),
      hurried(work).ok('document_diagnostics', { path: 'a.words' }),
      hurried(work).fails('workspace_symbols', { query: 'apple' }),
    ]);
    expect([references, symbols]).toMatchObject(Array(2).fill({ error_kind: 'lsp_indexing', recovery_kind: 'wait' }));
    expect(diagnostics).toMatchObject({ status: 'timeout', clean: null });
    expect((await statusOf(work, 'words')).status).toBe('indexing');
    rmSync(join(dir, 'indexing'));
    expect(await count()).toBe(2);
    expect(started()).toHaveLength(1);
  });

  it('is heard when it publishes diagnostics, and not taken for clean when it is silent', async () => {
    const diagnose = (caller) => caller.ok('read_document_diagnostics', { path: 'cold.words' });
    expect((await diagnose(work)).diagnostics).toEqual([
      { severity: 'error', line: 1, column: 1, message: 'A wrong word' },
    ]);
    const edits = [{ old_text: 'wrong', new_text: '😀 wrong again\nwrong' }];
    expect((await work.ok('edit_project_files', { changes: [{ path: 'cold.words', edits }] })).new_errors).toEqual([
      { path: 'cold.words', line: 1, column: 3, message: 'A wrong word' },
    ]);
    writeFiles(dir, { 'cold.words': 'right\n', silent: '' });
    expect(await diagnose(hurried(work))).toMatchObject({ status: 'timeout', clean: null });
    rmSync(join(dir, 'silent'));
  });

  it('says what it cannot do', async () => {
    expect((await work.fails('document_symbols', { path: 'a.words' })).error_kind).toBe('lsp_unsupported');
  });

  it('has its rename refused whole if a file is outside, secret, locked or changed meanwhile', async () => {
    chmodSync(join(dir, 'locked.words'), 0o444);
    const causes = {
      outside: /outside the project/,
      secret: /a secret file/,
      locked: /read-only/,
      meanwhile: /new.words changed/,
    };
    for (const [new_name, cause] of Object.entries(causes))
      expect((await work.fails('rename_symbol', { ...APPLE, new_name })).error).toMatch(cause);
    for (const [path, text] of Object.entries(FILES)) expect(readFileSync(join(dir, path), 'utf8')).toBe(text);
  });

  it('is started again after it was killed, and when a file that it depends on changes', async () => {
    process.kill(pidOf(started()[0]), 'SIGKILL');
    await eventually(async () =>
      expect(await statusOf(work, 'words')).toMatchObject({ status: 'crashed', note: 'It ended with SIGKILL.' }),
    );
    expect(await count()).toBe(2);
    writeFiles(dir, { 'words.cfg': '' });
    expect(await count()).toBe(2);
    expect(started()).toHaveLength(3);
    await gone(started()[1]);
  });

  it('is tried twice when it crashes on a question, and its last words are told', async () => {
    writeFiles(dir, { crash: '' });
    expect(await work.fails('find_references', APPLE)).toMatchObject({
      error_kind: 'lsp_failed',
      error: expect.stringContaining('It ended with code 3. Out of words'),
    });
    expect(started()).toHaveLength(4);
    rmSync(join(dir, 'crash'));
    expect(await count()).toBe(2);
  });
});

describe('the life of a server', () => {
  it('ends when it is idle', async () => {
    const { at, started } = await words({ app: folder(FILES) }, { idle_secs: 0.2 });
    await ask(at('app'), 'find_references', APPLE);
    await gone(started()[0]);
    expect((await statusOf(at('app'), 'words')).status).toBe('available');
  });

  it('ends to make room for another, and with the runner; an edit does not wait for a silent one', async () => {
    const two = folder({ ...FILES, silent: '' });
    const { at, started, runner } = await words({ one: folder(FILES), two }, { max_servers: 1, edit_check_ms: 100 });
    for (const id of ['one', 'two']) await ask(at(id), 'find_references', APPLE);
    await gone(started()[0]);
    const written = await at('two').ok('write_project_file', { path: 'b.words', content: 'wrong' });
    expect([written.created, written.new_errors, isAlive(started()[1])]).toEqual([true, undefined, true]);
    await runner.stop();
    expect(isAlive(started()[1])).toBe(false);
  });

  (process.platform === 'linux' ? it : it.skip)(
    "passes under the sandbox, with the owner's settings and no key",
    async () => {
      const table = {
        command,
        extensions: ['.words'],
        initialization_options: { a: 1 },
        settings: { words: { spelling: 'GB' } },
      };
      const reach = async (policy) => {
        const settings = { policy, lsp: { servers: { words: table } } };
        const { at } = await serve({ app: folder(FILES) }, settings, { FARHAND_KEY: 'another-key-of-farhand' });
        return JSON.parse((await ask(at('app'), 'hover', APPLE)).hover);
      };
      const given = { options: { a: 1 }, settings: ['GB'], key: null };
      expect(await reach({ sandbox: 'off' })).toEqual({ ...given, secret: 'KEY=hidden', write: 'done' });
      expect(await reach({})).toEqual({ ...given, secret: expect.stringMatching(/^KEY=standin$/m), write: 'EROFS' });
    },
  );
});

describe('a server that cannot be used', () => {
  it('is named, with what to do', async () => {
    const dir = folder({
      'a.py': 'a = 1\n',
      'a.rs': 'fn a() {}\n',
      'a.go': 'package a\n',
      'a.c': 'int a;\n',
      'a.ts': 'a\n',
    });
    // As rustup leaves it when the component is not installed.
    const bin = folder({ rustup: '#!/bin/sh\nexit 1\n' });
    chmodSync(join(bin, 'rustup'), 0o755);
    for (const name of ['rust-analyzer', 'cargo']) linkSync(join(bin, 'rustup'), join(bin, name));
    const lacking = { env: { PATH: bin } };
    const chatty = { command: ['sh', '-c', 'printf "Usage: c\\r\\n\\r\\n"; cat >/dev/null'], extensions: ['.c'] };
    const servers = { python: lacking, rust: lacking, typescript: lacking, go: { enabled: false }, c: chatty };
    const work = await (await serve({ app: dir }, { lsp: { servers } }, { RUSTUP_HOME: folder() })).session('app');

    expect(work.opened.semantic_navigation).toMatchObject({
      languages: ['c'],
      missing: ['typescript', 'python', 'rust'],
    });
    const why = async (path) => (await work.fails('document_symbols', { path })).error;
    expect(await why('a.py')).toMatch(/^pyright-langserver is not installed.*npm install --global pyright/);
    expect(await why('a.rs')).toMatch(/^rust-analyzer is not installed.*rustup component add rust-analyzer/);
    expect(await why('a.go')).toMatch(/turned go navigation off/);
    expect(await why('a.c')).toMatch(/does not speak the protocol/);
    expect((await statusOf(work, 'typescript')).note).toMatch(/npm install --global typescript-language-server/);
  });

  it('stops the runner from starting if its table is incomplete', async () => {
    await expect(serve({ app: folder() }, { lsp: { servers: { c: { command: ['clangd'] } } } })).rejects.toThrow(
      /lsp.servers.c.*needs command and extensions/,
    );
  });
});
