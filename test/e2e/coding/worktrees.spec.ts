import { beforeAll, expect, test } from '@jest/globals';
import { chmodSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { eventually } from '../../support/eventually.js';
import { commitAll, folder, git, repository, writeFiles } from '../../support/folders.js';
import { startRunner, startServer } from '../../support/product.js';

const app = repository({
  'a.txt': 'first\n',
  'web/b.txt': 'web\n',
  '.gitignore': 'build/\nnested\n.env\n*.db\ndata/\nnode_modules\n',
});
const first = git(app, 'rev-parse', 'HEAD').trim();
writeFiles(app, { 'a.txt': 'second\n' });
commitAll(app);
writeFiles(app, { 'a.txt': 'uncommitted\n' });
git(app, 'worktree', 'add', '--quiet', 'nested');
let caller, runner;

beforeAll(async () => {
  const server = await startServer();
  ({ caller } = server);
  const folders = { app, web: join(app, 'web'), nested: join(app, 'nested'), plain: folder() };
  runner = await startRunner(server.url, folders, { worktree_setup: 'mkdir build && echo installed > build/deps' });
});

/** A session in a new worktree, once its setup has ended. */
async function worktree(args = {}, project = 'app') {
  const work = await caller.session(project, { mode: 'worktree', ...args });
  await eventually(async () => expect((await work.ok('list_jobs')).jobs).toMatchObject([{ status: 'completed' }]));
  return work;
}

const read = async (work, path) => (await work.ok('read_file', { path })).text;
const remove = (work, args = {}) => work.call('remove_worktree', args);
const branches = () => git(app, 'branch', '--format=%(refname:short)').split('\n');

test('a worktree is a project on a new branch, set up, and apart from the checkout', async () => {
  const work = await worktree({ instruction: 'Fix the Café menu!' });
  expect(work.opened.worktree).toEqual({
    source: 'app',
    branch: expect.stringMatching(/^farhand\/fix-the-cafe-menu-\w+$/),
    base: git(app, 'rev-parse', 'HEAD').trim(),
  });
  expect([await read(work, 'a.txt'), await read(work, 'build/deps')]).toEqual(['second\n', 'installed\n']);
  await work.ok('replace_in_file', { path: 'a.txt', old: 'second', new: 'third' });
  expect(readFileSync(join(app, 'a.txt'), 'utf8')).toBe('uncommitted\n');

  await runner.kill();
  await runner.start();
  expect(await read(work, 'a.txt')).toBe('third\n');
});

test('base_ref and branch are followed, and no hook runs', async () => {
  const marker = join(folder(), 'ran');
  writeFiles(app, { '.git/hooks/post-checkout': `#!/bin/sh\ntouch ${marker}\n` });
  chmodSync(join(app, '.git/hooks/post-checkout'), 0o755);
  const work = await worktree({ base_ref: first, branch: 'fix/old' });
  expect(work.opened.workspace.branch).toBe('fix/old');
  expect(await read(work, 'a.txt')).toBe('first\n');
  expect(existsSync(marker)).toBe(false);
});

test('a project that is part of a repository gets the same part of the worktree', async () => {
  expect(await read(await worktree({}, 'web'), 'b.txt')).toBe('web\n');
});

test("an edit in the user's own nested worktree changes only that one", async () => {
  const work = await caller.session('nested');
  await work.ok('replace_in_file', { path: 'a.txt', old: 'second', new: 'nested' });
  expect(readFileSync(join(app, 'nested/a.txt'), 'utf8')).toBe('nested\n');
  expect(readFileSync(join(app, 'a.txt'), 'utf8')).toBe('uncommitted\n');
  expect(await work.text('show_changes', { include_diff: true })).toContain('-second\n+nested');
});

test.each([
  [{ branch: 'main' }, /exists/],
  [{ branch: '--force' }, /not a valid branch/],
  [{ branch: 'a..b' }, /not a valid branch/],
  [{ base_ref: '--all' }, /names no commit/],
  [{ project: 'plain' }, /checkout/],
])('%j is refused, and leaves no branch', async (args, cause) => {
  const before = branches();
  const failure = await caller.fails('work_on_project', {
    project: 'app',
    instruction: 'x',
    mode: 'worktree',
    ...args,
  });
  expect(failure).toMatchObject({ error_kind: 'worktree_failed', error: expect.stringMatching(cause) });
  expect(branches()).toEqual(before);
});

test('removal loses no job, change or commit unasked', async () => {
  const work = await worktree({ branch: 'kept' });
  const { job_id } = await work.ok('run_job', { command: 'sleep 300' });
  expect((await remove(work, { discard_changes: true })).output.job_ids).toEqual([job_id]);
  await work.ok('stop_job', { job_id, confirm: true });

  await work.ok('write_project_file', { path: 'new.txt', content: 'work' });
  await eventually(async () => expect((await remove(work)).output.paths).toEqual(['new.txt']));

  const commit = 'git -c user.name=Tests -c user.email=tests@farhand.invalid commit -qm Work';
  await work.ok('run_shell', {
    command: `git -c core.hooksPath=/dev/null switch -q --detach && git add -A && ${commit}`,
  });
  expect((await remove(work, { discard_changes: true })).error).toMatch(/on no branch/);

  await work.ok('run_shell', { command: 'git branch -f kept HEAD' });
  expect((await remove(work)).output.kept_branch).toBe('kept');
  expect(git(app, 'show', 'kept:new.txt')).toBe('work');
  expect((await work.fails('git_status')).error_kind).toBe('unknown_project');
});

test('removal loses no ignored data unasked, and does not ask about caches', async () => {
  const work = await worktree();
  const top = (await work.ok('run_shell', { command: 'pwd' })).stdout_tail.trim();
  const caches = { 'node_modules/a/index.js': '', 'data/thumbs/CACHEDIR.TAG': '', 'data/thumbs/1.png': '' };
  writeFiles(top, { ...caches, '.env': 'KEY=made-up', 'data/out/café.csv': 'rows', 'dist/only.db': 'rows' });
  expect(await remove(work)).toMatchObject({
    error: expect.stringContaining('3 ignored file(s) that Git could not bring back, 1 of them secret'),
    output: { error_kind: 'worktree_has_work', paths: ['data/out/café.csv', 'dist/only.db'] },
  });
  expect(existsSync(join(top, '.env'))).toBe(true);
  expect((await remove(work, { discard_changes: true })).success).toBe(true);

  const onlyCaches = await worktree();
  writeFiles((await onlyCaches.ok('run_shell', { command: 'pwd' })).stdout_tail.trim(), caches);
  expect((await remove(onlyCaches)).success).toBe(true);
});

test('removal loses no work that git status does not show', async () => {
  const work = await worktree();
  const top = (await work.ok('run_shell', { command: 'pwd' })).stdout_tail.trim();
  git(top, 'update-index', '--skip-worktree', 'a.txt');
  git(top, 'update-index', '--assume-unchanged', 'web/b.txt');
  expect((await remove(work)).output.paths).toEqual(['a.txt', 'web/b.txt']);
  git(top, 'update-index', '--no-skip-worktree', 'a.txt');
  git(top, 'update-index', '--no-assume-unchanged', 'web/b.txt');
  const clones = ['build/patched/clone/', 'node_modules/clone/'];
  for (const clone of clones) git(top, 'init', '--quiet', clone);
  expect((await remove(work)).output.paths).toEqual(clones);
});

test('removal keeps an unused branch that has become the only one to hold its commits', async () => {
  git(app, 'branch', 'feature', git(app, 'commit-tree', 'HEAD^{tree}', '-m', 'Weeks of work').trim());
  const work = await worktree({ base_ref: 'feature', branch: 'feature-2' });
  git(app, 'branch', '-D', 'feature');
  expect((await remove(work)).output.kept_branch).toBe('feature-2');
});

test("removal keeps a submodule's commits that exist nowhere else", async () => {
  const library = repository({ 'l.txt': 'one\n' });
  const work = await worktree();
  const top = (await work.ok('run_shell', { command: 'pwd' })).stdout_tail.trim();
  git(top, '-c', 'protocol.file.allow=always', 'submodule', 'add', '--quiet', library, 'lib');
  git(join(top, 'lib'), 'switch', '--quiet', '--detach');
  commitAll(join(top, 'lib'));
  commitAll(top);
  expect(await remove(work)).toMatchObject({ success: false, output: { paths: ['lib'] } });

  git(join(top, 'lib'), 'push', '--quiet', 'origin', 'HEAD:refs/heads/work');
  expect((await remove(work)).success).toBe(true);
});

test('an unused branch goes with its worktree, and no other project can be removed', async () => {
  expect((await remove(await worktree({ branch: 'unused' }))).success).toBe(true);
  expect(branches()).not.toContain('unused');
  expect((await caller.fails('remove_worktree', { project: 'nested' })).error).toMatch(
    /not a worktree that Farhand made/,
  );
});
