import { beforeAll, beforeEach, describe, expect, test } from '@jest/globals';
import { chmodSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { commitAll, git, repository, writeFiles } from '../../support/folders.js';
import { startRunner } from '../../support/product.js';
import { startTeam } from '../../support/team.js';

const ODD = '-é $(touch x) [a].txt';
const dir = repository({
  ...Object.fromEntries(
    ['mine.txt', 'gone.txt', 'theirs.txt', 'staged.txt', 'src/a.js', ODD].map((path) => [path, 'old\n']),
  ),
  'conf/.env': 'KEY=old\n',
  '.gitignore': '*.log\n',
});
const whole = repository({ 'web/a.txt': 'old\n', 'api/b.txt': 'old\n' });
const headOf = (folder: string) => git(folder, 'rev-parse', 'HEAD').trim();
const base = headOf(dir);
const status = (folder = dir) => git(folder, 'status', '--short', '-z').split('\0').slice(0, -1);
const read = (path: string) => readFileSync(join(dir, path), 'utf8');
const PERSONS = ['M  staged.txt', ' M theirs.txt', '?? draft.txt'];

let team, caller, work, app, part, frozen;

beforeAll(async () => {
  for (const folder of [dir, whole]) {
    git(folder, 'config', 'user.name', 'Owner');
    git(folder, 'config', 'user.email', 'owner@example.invalid');
  }
  writeFiles(dir, { '.git/hooks/pre-commit': '#!/bin/sh\ngit add --all\n' });
  chmodSync(join(dir, '.git/hooks/pre-commit'), 0o755);
  team = await startTeam();
  caller = await team.user('ann');
  const { token } = await team.token('ann', { kind: 'runner', client_id: 'workstation' });
  const folders = { app: dir, part: join(whole, 'web'), frozen: repository({ 'a.txt': 'old\n' }) };
  const projects = Object.entries(folders).map(([id, path]) => ({ id, path, allow_patch: id !== 'frozen' }));
  await startRunner(team.url, folders, { token, projects });
  [app, part, frozen] = Object.keys(folders).map((id) => `agent:workstation:${id}`);
});

beforeEach(async () => {
  git(dir, 'checkout', '--quiet', '--force', '-B', 'main', base);
  git(dir, 'clean', '-fdxq');
  writeFiles(dir, { 'theirs.txt': 'unsaved\n', 'staged.txt': 'staged\n', 'draft.txt': 'draft\n' });
  git(dir, 'add', 'staged.txt');
  work = await caller.session(app);
});

const commit = (paths: string[], args = {}) => ({ paths, message: 'Mend it', expected_head: base, ...args });

describe('commit_git_paths', () => {
  test("commits only the named files, once, leaves a person's work as it was, and is undone", async () => {
    writeFiles(dir, { 'mine.txt': 'new\n', [ODD]: 'new\n', 'src/new.js': 'new\n' });
    rmSync(join(dir, 'gone.txt'));
    const before = status();
    const paths = [ODD, 'gone.txt', 'mine.txt', 'src/new.js'];
    const message = "Mend `it` $HOME\r\n\r\n# It's why";
    const args = commit(paths, { message, expected_head: base.slice(0, 8).toUpperCase(), idempotency_key: 'once' });
    const result = await work.ok('commit_git_paths', args);
    expect(result).toMatchObject({
      committed: true,
      previous_head: base,
      new_head: headOf(dir),
      committed_paths: paths,
    });
    expect((await work.ok('git_commit_paths', args)).new_head).toBe(result.new_head);
    expect(git(dir, 'log', '-1', '--format=%an %P %B')).toBe(`Owner ${base} Mend \`it\` $HOME\n\n# It's why\n\n`);
    expect(git(dir, 'diff', '--name-only', '--no-renames', '-z', base, 'HEAD')).toBe(`${paths.join('\0')}\0`);
    expect(status()).toEqual(PERSONS);

    await work.ok('undo_session_changes');
    expect([headOf(dir), status()]).toEqual([base, before]);
  });

  test('works in a folder of a larger repository', async () => {
    writeFiles(whole, { 'web/a.txt': 'new\n', 'api/b.txt': 'new\n' });
    git(whole, 'add', 'api');
    await caller.ok('commit_git_paths', { project: part, ...commit(['a.txt'], { expected_head: headOf(whole) }) });
    expect([git(whole, 'show', '--format=', '--name-only'), status(whole)]).toEqual(['web/a.txt\n', ['M  api/b.txt']]);
  });

  test('is undone by its job outside a session, and keeps a mode that only the index has', async () => {
    git(whole, 'config', 'core.fileMode', 'false');
    writeFiles(whole, { 'web/run.sh': 'true\n' });
    git(whole, 'add', '--chmod=+x', 'web/run.sh');
    const [before, inPart] = [headOf(whole), caller.with({ project: part })];
    const { job_id } = await inPart.ok('commit_git_paths', commit(['run.sh'], { expected_head: before }));
    expect(git(whole, 'ls-tree', '-r', '--format=%(objectmode) %(path)', 'HEAD')).toBe(
      '100644 api/b.txt\n100644 web/a.txt\n100755 web/run.sh\n',
    );
    await (await caller.session(part)).ok('undo_session_changes', { job_id });
    expect(headOf(whole)).toBe(before);
  });

  test('refuses what it cannot commit exactly, and changes nothing', async () => {
    writeFiles(dir, { 'staged.txt': 'and more\n', 'conf/.env': 'KEY=new\n', 'debug.log': '', 'src/a.js': 'new\n' });
    git(dir, 'rm', '--quiet', '--cached', 'gone.txt');
    const before = status();
    const kinds = {
      'staged.txt': 'existing_staged',
      'gone.txt': 'existing_staged',
      'mine.txt': 'unchanged_path',
      'debug.log': 'unchanged_path',
      '*.txt': 'not_found',
      src: 'not_file',
      '.': 'invalid_path',
      'conf/.env': 'sensitive_path',
    };
    for (const [path, error_kind] of Object.entries(kinds))
      expect([path, await work.fails('commit_git_paths', commit(['src/a.js', path]))]).toMatchObject([
        path,
        { error_kind, state_changed: false },
      ]);
    expect(await work.fails('commit_git_paths', commit(['src/a.js'], { expected_head: 'f'.repeat(40) }))).toMatchObject(
      {
        error_kind: 'head_mismatch',
        actual_head: base,
      },
    );
    writeFiles(dir, { '.git/MERGE_HEAD': `${base}\n` });
    expect((await work.fails('commit_git_paths', commit(['src/a.js']))).error_kind).toBe('conflicts');
    rmSync(join(dir, '.git/MERGE_HEAD'));
    expect([headOf(dir), status()]).toEqual([base, before]);
  });

  test.each(['index.lock', 'refs/heads/main.lock'])('changes nothing while another program holds %s', async (lock) => {
    writeFiles(join(dir, '.git'), { [lock]: '' });
    const { stderr_tail } = await work.fails('commit_git_paths', commit(['theirs.txt', 'draft.txt']));
    rmSync(join(dir, '.git', lock));
    expect([stderr_tail, headOf(dir), status()]).toEqual([expect.stringContaining(lock), base, PERSONS]);
  });
});

describe('restore_git_paths', () => {
  test("keeps what is staged and says so, and a person's discarded edit comes back by its job", async () => {
    writeFiles(dir, { 'staged.txt': 'and more\n', 'src/new.js': 'new\n' });
    rmSync(join(dir, 'src/a.js'));
    const paths = ['theirs.txt', 'staged.txt', 'src/'];
    const result = await caller.ok('restore_git_paths', { project: app, paths });
    expect(result).toMatchObject({ restored_paths: paths, still_staged: ['staged.txt'] });
    expect(['theirs.txt', 'staged.txt', 'src/a.js', 'src/new.js'].map(read)).toEqual([
      'old\n',
      'staged\n',
      'old\n',
      'new\n',
    ]);

    await work.ok('undo_session_changes', { job_id: result.job_id });
    expect(['theirs.txt', 'staged.txt'].map(read)).toEqual(['unsaved\n', 'and more\n']);
    expect(existsSync(join(dir, 'src/a.js'))).toBe(false);
  });

  test('refuses a file that Git has no version of, and a folder with a changed secret', async () => {
    writeFiles(dir, { 'src/meant.js': 'meant\n', 'conf/.env': 'KEY=new\n' });
    git(dir, 'add', '--intent-to-add', 'src/meant.js');
    const kinds = { 'draft.txt': 'not_found', src: 'not_found', conf: 'sensitive_path', '.': 'invalid_path' };
    for (const [path, kind] of Object.entries(kinds))
      expect([path, (await work.fails('restore_git_paths', { paths: ['theirs.txt', path] })).error_kind]).toEqual([
        path,
        kind,
      ]);
    expect(['theirs.txt', 'src/meant.js', 'conf/.env'].map(read)).toEqual(['unsaved\n', 'meant\n', 'KEY=new\n']);
  });

  test('refuses to delete what took the place of a file, or to touch a secret that Git overlooks', async () => {
    rmSync(join(dir, 'mine.txt'));
    writeFiles(dir, { 'mine.txt/draft.md': 'draft\n', 'conf/.env': 'KEY=new\n' });
    git(dir, 'update-index', '--assume-unchanged', 'conf/.env');
    const refusals = await Promise.all(
      ['mine.txt', 'conf'].map((path) => work.fails('restore_git_paths', { paths: [path] })),
    );
    git(dir, 'update-index', '--no-assume-unchanged', 'conf/.env');
    expect(refusals.map(({ error_kind }) => error_kind)).toEqual(['already_exists', 'sensitive_path']);
    expect(['mine.txt/draft.md', 'conf/.env'].map(read)).toEqual(['draft\n', 'KEY=new\n']);
  });
});

test('both obey the rules for their git commands, the guards of a session, and a read-only project', async () => {
  const kinds = async (by) => [
    (await by.fails('git_commit_paths', commit(['theirs.txt']))).error_kind,
    (await by.fails('git_restore_paths', { paths: ['theirs.txt'] })).error_kind,
  ];
  expect(await kinds(caller.with({ project: frozen }))).toEqual(['permission_denied', 'permission_denied']);
  for (const guard of ['deny_write_tools', 'deny_shell_tools']) {
    const { session_id } = await caller.ok('start_session', { project: app, [guard]: true });
    expect(await kinds(caller.with({ session_id }))).toEqual(['session_guard_denied', 'session_guard_denied']);
  }
  await team.admin.ok(`PATCH projects/${app}/policy`, { ask_commands: ['git commit'], deny_commands: ['git restore'] });
  expect(await kinds(work)).toEqual(['approval_pending', 'policy_denied']);
  expect([headOf(dir), status()]).toEqual([base, PERSONS]);
});

test('read_git_review_summary outlines a branch from where it parted, and names no secret', async () => {
  git(dir, 'checkout', '--quiet', '--force', '-b', 'topic');
  rmSync(join(dir, 'draft.txt'));
  rmSync(join(dir, '.git/hooks/pre-commit'));
  writeFiles(dir, { 'src/a.js': 'function a() {\n}\n', 'docs/a.md': 'a\n', 'conf/.env': 'KEY=new\n' });
  const head = commitAll(dir);
  git(dir, 'checkout', '--quiet', 'main');
  writeFiles(dir, { 'later.txt': 'on main\n' });
  commitAll(dir);
  const summary = await work.ok('git_review_summary', { base_commit: 'main', head_commit: 'topic' });
  expect(summary).toMatchObject({
    scope: { requested_head: head, merge_base: base, base_is_ancestor: false, commit_count: 1 },
    stats: { files_changed: 2, insertions: 3, deletions: 1 },
    coverage: { production_changed: true, tests_changed: false, docs_changed: true },
    signals: [{ name: 'production_without_tests', paths: ['src/a.js'] }],
    files: [
      { path: 'docs/a.md', classes: ['docs'] },
      { path: 'src/a.js', classes: ['production'], symbols: ['old', 'function a()'] },
    ],
    secret_files_hidden: 1,
    truncated: false,
  });
  const { files } = await work.ok(summary.suggested_call.tool, summary.suggested_call.arguments);
  expect(files.map(({ path }) => path)).toEqual(['docs/a.md', 'src/a.js']);
});
