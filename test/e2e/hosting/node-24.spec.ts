// The PostgreSQL pass runs the server's specs on Node 24. It leaves out those that the runner decides, so each kind of
// the runner's work, and each worker thread and helper program, is tried here.
import { beforeAll, expect, test } from '@jest/globals';
import { randomBytes } from 'node:crypto';
import { appendFileSync, chmodSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { describeInBrowser } from '../../support/browser.js';
import { Caller } from '../../support/caller.js';
import { pdf } from '../../support/documents.js';
import { folder, git, repository, writeFiles } from '../../support/folders.js';
import { runFarhand, startFarhand } from '../../support/processes.js';
import { startRunner, startServer } from '../../support/product.js';
import { numbered } from '../../support/texts.js';
import { codex, raw, replacing, treeOf } from '../files/workbench.js';
import { ended, isAlive, pidIn, run } from '../jobs/support.js';
import { ask } from '../navigation/support.js';
import { TOOLCHAINS, finished, manifest, needing } from '../validation/workbench.js';

const TEST_NODE = join(TOOLCHAINS, 'node-24/bin/node');
const env = { TEST_NODE, FARHAND_DATABASE_URL: '', FARHAND_SHARED_KEY_ENABLED: 'true' };
const script = (relative: string) => fileURLToPath(new URL(relative, import.meta.url));

needing([`'${TEST_NODE}' --version`], "on the image's Node", () => {
  const dirs = {
    edits: repository({ 'crlf.txt': 'a\r\nb\r\n', wide: raw('\xff\xfek\0=\x001\0'), 'long.txt': numbered(9), old: '' }),
    history: repository({ 'né.txt': 'one\n', gone: 'g\n', 'run.sh': 'true\n' }),
    reads: folder({ 'src/é.txt': 'hay\r\nneedle 😀\r\n', '.env': 'needle=1\n', 'a.words': 'apple and apple\n' }),
    jobs: repository({
      'package.json': manifest({ test: 'node --test' }),
      'a.test.js': `require('node:test')('adds', () => require('assert').equal(1, 2));`,
    }),
  };
  let server;
  const inProject = (id: string) => server.caller.with({ project: `agent:workstation:${id}` });
  const session = (id: string) => server.caller.session(`agent:workstation:${id}`);

  beforeAll(async () => {
    server = await startServer(env);
    const words = { command: [TEST_NODE, script('../navigation/word-server.mjs')], extensions: ['.words'] };
    const notes = { id: 'notes', command: TEST_NODE, args: [script('../extensions/notes-plugin.mjs')], cwd: folder() };
    await startRunner(server.url, dirs, { lsp: { servers: { words } }, plugins: { providers: [notes] } }, env);
  });

  test('a PDF is read, and broken syntax is found', async () => {
    writeFiles(dirs.reads, { 'a.pdf': pdf([['One']]) });
    const caller = inProject('reads');
    const { items } = await caller.ok('read_files', { items: [{ path: 'a.pdf' }] });
    expect(items[0].output.text).toBe('--- page 1 ---\nOne\n');
    const changes = ['a.py', 'a.go', 'a.ts'].map((path) => ({ path, content: 'f(' }));
    expect((await caller.ok('edit_project_files', { changes, dry_run: true })).new_errors).toHaveLength(3);
  });

  test("edits and a patch keep each file's bytes, and an undo merges around another's change", async () => {
    const [work, before] = [await session('edits'), treeOf(dirs.edits)];
    const changes = [replacing('crlf.txt', 'a\nb', 'a\nx\nb'), replacing('wide', '1', 'é')];
    await work.ok('edit_project_files', { changes });
    const patch = codex(
      ...['*** Update File: long.txt', '-line 2', '+second', '*** Delete File: old', '*** Add File: d/new', '+new'],
    );
    await work.ok('apply_patch', { patch });
    expect(treeOf(dirs.edits)).toEqual({
      'crlf.txt': 'a\r\nx\r\nb\r\n',
      wide: '\xff\xfek\0=\0\xe9\0',
      'long.txt': numbered(9).replace('line 2', 'second'),
      d: 'folder',
      'd/new': 'new\n',
    });
    appendFileSync(join(dirs.edits, 'long.txt'), 'theirs\n');
    await work.ok('undo_session_changes');
    expect(treeOf(dirs.edits)).toEqual({ ...before, 'long.txt': `${numbered(9)}theirs\n` });
  });

  test('Git gives the diff, and a checkpoint puts back bytes, modes and links', async () => {
    const [dir, work] = [dirs.history, inProject('history')];
    const before = treeOf(dir);
    const { checkpoint_id } = await work.ok('create_workspace_checkpoint');
    writeFiles(dir, { 'né.txt': 'two\n' });
    git(dir, 'rm', 'gone');
    chmodSync(join(dir, 'run.sh'), 0o755);
    symlinkSync('run.sh', join(dir, 'link'));
    const { files, diff } = await work.ok('show_changes', { include_diff: true });
    expect(files.map(({ path }) => path).sort()).toEqual(['gone', 'link', 'né.txt', 'run.sh']);
    expect(diff).toContain('-one\n+two\n');
    await work.ok('restore_workspace_checkpoint', { checkpoint_id, confirm: true });
    expect(treeOf(dir)).toEqual(before);
  });

  test('a search and a read find text, and stop at secrets and at links that lead outside', async () => {
    const work = inProject('reads');
    symlinkSync(folder({ 'a.txt': 'needle' }), join(dirs.reads, 'out'));
    const found = await work.ok('search_project_texts', { queries: [{ pattern: 'needle' }] });
    expect(found.items[0].output.matches).toEqual([{ path: 'src/é.txt', line: 2, preview: 'needle 😀' }]);
    const { items } = await work.ok('read_files', {
      items: ['src/é.txt', '.env', 'out/a.txt'].map((path) => ({ path })),
    });
    expect(items.map(({ output, reason_code }) => reason_code ?? output.text)).toEqual([
      'hay\nneedle 😀\n',
      'sensitive_path',
      'invalid_path',
    ]);
  });

  test('an artifact of several chunks is saved and downloaded', async () => {
    const [work, bytes] = [inProject('reads'), randomBytes(2 ** 20 + 1)];
    await work.ok('save_project_artifact', { path: 'a.bin', content_base64: bytes.toString('base64') });
    const { url } = await work.ok('inspect_project_artifact', { path: 'a.bin', action: 'export' });
    const copies = [readFileSync(join(dirs.reads, 'a.bin')), Buffer.from(await (await fetch(url)).arrayBuffer())];
    expect(copies.map((copy) => copy.equals(bytes))).toEqual([true, true]);
  });

  test('a job takes input, and a stop ends its children', async () => {
    const work = inProject('jobs');
    const { job_id } = await work.ok('run_process', { executable: 'cat', interactive: true });
    await work.ok('write_job_input', { job_id, input_id: 'a', data: 'né\n', close: true });
    expect(await ended(work, job_id)).toMatchObject({ exit_code: 0, stdout_tail: 'né\n' });

    const parent = await work.ok('run_job', { command: 'sleep 600 & echo $! > child.pid; wait' });
    const child = await pidIn(dirs.jobs, 'child.pid');
    await work.ok('stop_job', { job_id: parent.job_id, confirm: true });
    expect([(await ended(work, parent.job_id)).status, isAlive(child)]).toEqual(['stopped', false]);
  });

  test('a command has a terminal', async () => {
    const size = await run(await session('jobs'), { command: 'stty size', tty: true });
    expect(size.stdout_tail).toBe('40 120\n');
  });

  describeInBrowser('with Chromium', () =>
    test('a page is read', async () => {
      const page = await inProject('jobs').ok('control_browser', { action: 'navigate', url: `${server.url}/healthz` });
      expect(page.snapshot_text).toContain('ok');
    }),
  );

  test('a check names its failing test', async () => {
    expect(await finished(inProject('jobs'), { action: 'test' })).toMatchObject({
      error_kind: 'validation_failed',
      failed_test_details: [{ name: 'adds', path: 'a.test.js' }],
    });
  });

  if (process.platform === 'linux')
    test('the sandbox lets a command write its project, and hides a secret', async () => {
      const dir = folder({ '.env': 'KEY=hidden' });
      const settings = { client_id: 'confined' };
      const [project] = (await startRunner(server.url, { dir }, settings, env)).projects;
      const { stdout_tail } = await run(
        server.caller.with({ project }),
        'grep hidden .env; echo made > made; cat made',
      );
      expect([stdout_tail, readFileSync(join(dir, 'made'), 'utf8')]).toEqual(['made\n', 'made\n']);
    });

  test('a language server, a plugin and a code cell answer', async () => {
    const work = await session('reads');
    const { locations } = await ask(work, 'find_references', { path: 'a.words', line: 1, column: 1 });
    expect(locations.map(({ column }) => column)).toEqual([1, 11]);

    const { binding } = await server.caller.ok('plugin_tool', {
      action: 'describe',
      runner: 'workstation',
      plugin: 'notes',
      tool: 'note',
    });
    const noted = await server.caller.text('plugin_tool', { action: 'call', binding, arguments: { note: 'a' } });
    expect(noted).toContain('noted');

    const source = `text((await tools.read_files({ items: [{ path: 'a.words' }] })).output.items[0].output.text)`;
    expect(await work.text('execute_code_mode', { source, timeout_ms: 20_000 })).toContain('apple and apple');
  });

  test('a line separator in a text stops neither a command nor a restore', async () => {
    const text = 'a\u2028b\u2029c';
    const work = await session('jobs');
    expect(await run(work, `printf '${text}'`)).toMatchObject({ stdout_tail: text });
    await work.ok('post_session_message', { kind: 'note', message: text });

    const [file, data] = [join(folder(), 'backup.gz'), folder()];
    await runFarhand(['backup', file, '--data', server.data], env);
    expect(await runFarhand(['restore', file, '--data', data], env)).toMatchObject({
      stdout: expect.stringContaining(`into ${data}`),
      stderr: '',
    });
    const restored = await startFarhand(['server', '--port', '0', '--data', data], env);
    const { session_id } = work.opened;
    const { messages } = await new Caller(restored.url, server.caller.token).ok('list_session_messages', {
      session_id,
    });
    expect(messages).toMatchObject([{ message: text }]);
  });
});
