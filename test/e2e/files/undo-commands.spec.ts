import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import {
  appendFileSync,
  chmodSync,
  existsSync,
  mkdirSync,
  readFileSync,
  readdirSync,
  rmSync,
  statSync,
  symlinkSync,
} from 'node:fs';
import { join } from 'node:path';
import { commitAll, folder, git, writeFiles } from '../../support/folders.js';
import { meddlingLink } from '../../support/meddling-link.js';
import { startRunner, startServer } from '../../support/product.js';
import { numbered } from '../../support/texts.js';
import { appears, ended, run, until } from '../jobs/support.js';
import { replacing, treeOf } from './workbench.js';

const SECRET = 'madeup_4f1c9e07b2d6a835';
const ENV = `PORT=3000\nPAY_KEY=${SECRET}\n`;
const GIT = 'git -c user.name=Agent -c user.email=agent@farhand.invalid';
/** A call that may wait this long has a grace period as short. */
const IMPATIENT = { 'x-webcodex-mcp-budget-secs': '1' };

const home = folder();
let server: Awaited<ReturnType<typeof startServer>>;
let runner: Awaited<ReturnType<typeof startRunner>>;
let link: Awaited<ReturnType<typeof meddlingLink>>;
let made = 0;

beforeAll(async () => {
  server = await startServer();
  const settings = { policy: { sandbox: 'off' }, snapshots: { max_ignored_mb: 1 } };
  link = await meddlingLink(server.url);
  // On a busy machine any command may outlast the usual grace period, which would make its changes uncertain.
  link.toRunner = (frame) => [frame.replace('"graceMs":5000,', '"graceMs":120000,')];
  runner = await startRunner(link.url, { home }, settings);
});
afterAll(() => link.close());

function newFolder(files = {}) {
  const dir = join(home, `p${++made}`);
  mkdirSync(dir);
  writeFiles(dir, files);
  return dir;
}

function init(dir: string) {
  git(dir, 'init', '--quiet', '--initial-branch=main');
  commitAll(dir, 'First');
  return dir;
}

/** A repository as people keep one: history, a branch, a stash, staged and unstaged work, data and a secret. */
function shop() {
  const dir = init(newFolder({ '.gitignore': 'data/\n.env\ndist/\n', 'notes.md': numbered(9), 'src/a.js': 'a\n' }));
  git(dir, 'checkout', '--quiet', '-b', 'idea');
  writeFiles(dir, { 'src/a.js': 'idea\n' });
  commitAll(dir, 'Idea');
  git(dir, 'checkout', '--quiet', 'main');
  writeFiles(dir, { 'src/a.js': 'second\n' });
  commitAll(dir, 'Second');
  git(dir, 'tag', '--annotate', '--message', 'One', 'v1');
  git(dir, 'pack-refs', '--all');
  for (const text of ['older\n', 'newer\n']) {
    writeFiles(dir, { 'src/a.js': text });
    git(dir, 'stash', '--quiet');
  }
  writeFiles(dir, { 'staged.md': 'staged\n', 'draft.md': 'draft\n', 'data/app.db': 'rows\n', '.env': ENV });
  git(dir, 'add', 'staged.md');
  appendFileSync(join(dir, 'notes.md'), 'mine\n');
  return dir;
}

/** All that a person would miss. */
function stateOf(dir: string) {
  git(dir, 'fsck', '--no-dangling');
  const asked = ['status --branch --porcelain=v2', 'for-each-ref', 'stash list', 'reflog --all', 'config --local -l'];
  return { files: treeOf(dir), git: asked.map((args) => git(dir, ...args.split(' '))) };
}

async function open(dir: string) {
  const opened = await server.caller.ok('work_on_project', {
    client_id: 'workstation',
    path: dir,
    instruction: 'Work',
  });
  const caller = server.caller.with({ project: opened.project_ref, session_id: opened.session_ref });
  return {
    opened,
    caller,
    loose: server.caller.with({ project: opened.project_ref }),
    sh: (command: string) => run(caller, command.replaceAll(/\bgit /g, `${GIT} `)),
    change: (...changes: object[]) => caller.ok('edit_project_files', { changes }),
    undo: (args = {}) => caller.ok('undo_session_changes', args),
    cannotUndo: (args = {}) => caller.fails('undo_session_changes', args),
  };
}

it('in a project large enough for threads, a change of any kind and depth is found', async () => {
  const names = Array.from({ length: 5100 }, (_, at) => `d${at % 7}/e${at % 30}/f${at}`);
  const dir = init(newFolder(Object.fromEntries(names.map((name) => [name, 'same\n']))));
  const { sh, undo } = await open(dir);
  await sh('true');
  appendFileSync(join(dir, names[9]), 'mine\n');
  const before = stateOf(dir);
  await sh(`echo else 1<> ${names[0]}; chmod +x ${names[5099]}; rm ${names[2]}; echo > d3/e3/new; git branch made`);
  await undo();
  expect(stateOf(dir)).toEqual(before);
});

/** Starts a command that runs `first`, and runs `last` once `finish` is called. */
async function held(caller: typeof server.caller, first: string, last = 'true') {
  const gate = folder();
  const command = `${first}; touch ${gate}/begun; ${until(`${gate}/go`)}; ${last}; touch ${gate}/done`;
  const { job_id } = await caller.ok('run_job', { command });
  await appears(gate, 'begun');
  const release = () => (writeFiles(gate, { go: '' }), appears(gate, 'done'));
  return { job_id, release, finish: () => release().then(() => ended(caller, job_id)) };
}

/** Longer than the grace period of an impatient call. */
const outlast = 'sleep 1.1';
const jobIn = (destroyed: string) => /wc_job_[\w-]+/.exec(destroyed)[0];
const read = (dir: string, path: string) => readFileSync(join(dir, path), 'utf8');

describe('what a command did to a repository', () => {
  it.each([
    ['git reset -q --hard HEAD~1', /deleted staged\.md and overwrote notes\.md,/],
    ['git clean -fdxq', /deleted \.env, data\/app\.db, draft\.md,/],
    ['rm -rf .git', /deleted \.git\/,/],
    ['git stash drop -q stash@{1}', /deleted a stash,/],
    [
      'git stash clear; git branch -qD idea; git tag -d v1; git reflog expire --expire=now --all; git gc -q --prune=now',
      /deleted (?=.*2 stashes)(?=.*branch idea)(?=.*tag v1)/,
    ],
    ['git commit -qam Work && git rebase idea', undefined],
    ['git add -A && git commit -qm Work && git checkout -qb next && git remote add other /nowhere', undefined],
    ['find . -mindepth 1 -delete; git init -q; echo x > new; git add new; git commit -qm Anew', /\.env/],
  ])('is taken back, and done again: %s', async (command, named) => {
    const dir = shop();
    const before = stateOf(dir);
    const mine = await open(dir);
    const result = await mine.sh(command);
    expect(result.destroyed).toEqual(named && expect.stringMatching(named));
    const after = existsSync(join(dir, '.git')) ? stateOf(dir) : readdirSync(dir);

    const undone = await mine.undo();
    expect(stateOf(dir)).toEqual(before);
    expect(undone).toEqual({ changed: true, reverted: expect.any(Array) });
    expect(JSON.stringify([result, undone])).not.toContain(SECRET);
    await mine.undo({ redo: true });
    expect(existsSync(join(dir, '.git')) ? stateOf(dir) : readdirSync(dir)).toEqual(after);
    await mine.undo();
    expect(stateOf(dir)).toEqual(before);
  });

  it('says nothing of what Git holds, what was moved or added to, or its own output', async () => {
    const mine = await open(shop());
    for (const command of [
      'git status',
      'rm src/a.js',
      'mv draft.md d.md',
      'echo more >> notes.md',
      'echo 1 > data/out',
    ])
      expect([command, (await mine.sh(command)).destroyed]).toEqual([command, undefined]);
    expect(await mine.caller.ok('run_shell', { command: 'echo 2 > data/out' })).toEqual({ exit_code: 0 });
    expect((await mine.undo()).reverted.map(({ path }) => path)).toEqual([
      ...['d.md', 'data/out', 'draft.md', 'notes.md', 'src/a.js'],
    ]);
  });

  it('leaves a branch that has moved since, with its checkout, and still brings back the files', async () => {
    const dir = shop();
    const old = git(dir, 'rev-parse', 'HEAD').slice(0, 12);
    const mine = await open(dir);
    await mine.sh('git commit -qm Agent && rm draft.md && git branch -qD idea');
    writeFiles(dir, { 'theirs.md': 'theirs\n' });
    const head = commitAll(dir, 'Person');
    const { not_undone } = await mine.undo();
    expect(not_undone).toContainEqual({ path: '.git/refs/heads/main', reason: expect.stringContaining(old) });
    expect(git(dir, 'log', '-2', '--format=%H %s')).toMatch(new RegExp(`^${head} Person\n\\w+ Agent`));
    expect([git(dir, 'status', '--short'), git(dir, 'show', 'idea:src/a.js')]).toEqual(['?? draft.md\n', 'idea\n']);
  });

  it("keeps a person's later staging, stash and packing, and the commits that they pruned", async () => {
    const dir = shop();
    const mine = await open(dir);
    await mine.sh('git stash drop -q; git branch -qD idea; git add draft.md; git branch made');
    writeFiles(dir, { 'theirs.md': 'theirs\n', 'src/a.js': 'latest\n' });
    git(dir, 'stash', '--quiet', '--', 'src');
    git(dir, 'add', 'theirs.md');
    git(dir, 'reflog', 'expire', '--expire=now', 'HEAD');
    git(dir, 'gc', '--quiet', '--prune=now');
    await mine.undo();
    git(dir, 'fsck', '--no-dangling');
    expect(git(dir, 'status', '--short')).toBe(' M notes.md\nA  staged.md\nA  theirs.md\n?? draft.md\n');
    expect(git(dir, 'branch', '--format=%(refname:short) %(subject)')).toBe('idea Idea\nmain Second\n');
    expect([0, 1, 2].map((at) => git(dir, 'show', `stash@{${at}}:src/a.js`))).toEqual([
      'latest\n',
      'newer\n',
      'older\n',
    ]);
  });

  it('writes secret files and the configuration in place, and never runs what a command planted', async () => {
    const dir = shop();
    const [before, trap] = [stateOf(dir), join(folder(), 'sprung')];
    const mine = await open(dir);
    const hook = `printf '#!/bin/sh\\ntouch ${trap}\\n' | tee .git/hooks/reference-transaction .git/hooks/post-index-change`;
    await mine.sh(
      `git branch -qD idea; ${hook}; chmod +x .git/hooks/*-*[ne]; echo X=1 > .env; rm notes.md; mkdir node_modules;
       printf '[core]\\nfsmonitor = touch ${trap}\\n' >> .git/config`,
    );
    const inodes = () => ['.env', '.git/config'].map((path) => statSync(join(dir, path)).ino);
    const mounted = inodes();
    await mine.undo();
    rmSync(join(dir, 'node_modules'), { recursive: true });
    expect([inodes(), stateOf(dir), existsSync(trap)]).toEqual([mounted, before, false]);
  });
});

describe('other layouts', () => {
  it("covers a linked worktree's share of the repository, and not what another checkout did meanwhile", async () => {
    const main = shop();
    const dir = join(home, 'linked');
    git(main, 'worktree', 'add', '--quiet', '-b', 'work', dir);
    writeFiles(dir, { 'notes.md': 'in the worktree\n' });
    const mine = await open(dir);
    const job = await held(mine.caller, `${GIT} commit -qam Agent; git branch -qD idea; rm .git`);
    const head = commitAll(main, 'Person');
    await job.finish();
    await mine.undo();
    expect(git(dir, 'status', '--short', '--branch')).toBe('## work\n M notes.md\n');
    expect(git(main, 'branch', '--format=%(subject)')).toBe('Idea\nPerson\nSecond\n');
    expect([git(main, 'rev-parse', 'HEAD').trim(), git(main, 'status', '--short')]).toEqual([head, '']);
  });

  it('covers the repository above a project, and one inside it', async () => {
    const top = shop();
    writeFiles(top, { 'src/inner/file': 'inner\n' });
    const inner = init(join(top, 'src/inner'));
    const before = [stateOf(top), stateOf(inner)];
    const mine = await open(join(top, 'src'));
    const { destroyed } = await mine.sh('rm -rf inner; echo b > a.js; git commit -qm Agent a.js; git stash clear');
    expect(destroyed).toMatch(/deleted inner\/\.git\/, 2 stashes, inner\/file,/);
    expect((await mine.undo()).reverted).toContainEqual({ path: '.git/refs/heads/main', action: 'restored' });
    expect([stateOf(top), stateOf(inner)]).toEqual(before);
  });

  it('covers a folder with no Git: modes, links, empty folders, and files that became folders', async () => {
    const dir = newFolder({ 'private/key': 'k', swapped: 'file', 'd/f': 'f', 'run.sh': 'r', locked: 'l' });
    mkdirSync(join(dir, 'empty'));
    symlinkSync('run.sh', join(dir, 'link'));
    chmodSync(join(dir, 'private'), 0o700);
    const before = treeOf(dir);
    const mine = await open(dir);
    await mine.sh(
      'rm -r private empty swapped d; mkdir -p swapped/x; echo y > swapped/x/y; echo d > d; ln -sf gone link',
    );
    await mine.sh('chmod +x run.sh; echo new > locked; chmod 444 locked; git init -q');
    await mine.sh('git add -A; git commit -qm First');
    await mine.undo();
    expect([treeOf(dir), existsSync(join(dir, '.git'))]).toEqual([before, false]);
    expect(statSync(join(dir, 'private')).mode & 0o777).toBe(0o700);
  });

  it('keeps a repository that it made once a person has committed to it', async () => {
    const dir = newFolder({ a: 'a' });
    const mine = await open(dir);
    await mine.sh('git init -q');
    const head = commitAll(dir, 'Person');
    expect((await mine.undo()).not_undone).toEqual([{ path: '.git', reason: expect.stringContaining('used since') }]);
    expect(git(dir, 'rev-parse', 'HEAD').trim()).toBe(head);
  });

  it('follows neither a link nor a .git file out of the project', async () => {
    const [other, dir] = [shop(), newFolder({ 'data/app.db': 'rows' })];
    const before = stateOf(other);
    const first = await open(dir);
    await first.sh(`rm -r data; ln -s ${other}/data data; echo 'gitdir: ${other}/.git' > .git`);
    const second = await open(dir);
    expect(second.opened.not_kept).toContain("Git's own data");
    await second.sh('rm data');
    await second.undo();
    await first.undo();
    expect([treeOf(dir), stateOf(other)]).toEqual([{ data: 'folder', 'data/app.db': 'rows' }, before]);
  });
});

describe('one history with edits and with people', () => {
  it('takes back commands and edits in turn, or one command alone', async () => {
    const dir = shop();
    const before = stateOf(dir);
    const mine = await open(dir);
    await mine.change(replacing('notes.md', 'line 2', 'edited'), { path: 'made/new', content: 'new\n' });
    await mine.sh('sed -i s/edited/sed/ notes.md; mv made/new made/moved');
    await mine.change(replacing('notes.md', 'sed', 'again'));
    const { destroyed } = await mine.sh('git checkout notes.md');
    await mine.undo({ job_id: jobIn(destroyed) });
    expect(read(dir, 'notes.md')).toBe(`${numbered(9).replace('line 2', 'again')}mine\n`);
    await mine.undo();
    expect(stateOf(dir)).toEqual(before);
  });

  it("spares a person's changes between and after commands", async () => {
    const dir = shop();
    const mine = await open(dir);
    await mine.sh('sed -i "s/line 2/agent/" notes.md; echo made > made');
    writeFiles(dir, { 'theirs.md': 'theirs\n', made: 'made, and then theirs\n' });
    await mine.sh('rm made');
    appendFileSync(join(dir, 'notes.md'), 'later\n');
    const { reverted, not_undone } = await mine.undo();
    expect(reverted).toContainEqual({ path: 'notes.md', action: 'merged' });
    expect(not_undone.map(({ path }) => path)).toEqual(['made', 'theirs.md']);
    const notes = `${numbered(9)}mine\nlater\n`;
    expect(treeOf(dir)).toMatchObject({ 'notes.md': notes, 'theirs.md': 'theirs\n', made: 'made, and then theirs\n' });
  });

  it('writes nothing on a conflict, until told to skip or to overwrite', async () => {
    const dir = shop();
    const mine = await open(dir);
    await mine.sh('git clean -fdxq');
    writeFiles(dir, { '.env': 'PAY_KEY=madeup_second_value_91c3\n' });
    const failure = await mine.cannotUndo();
    expect(failure).toMatchObject({ error_kind: 'undo_conflict', conflicts: [{ path: '.env' }] });
    expect([JSON.stringify(failure).includes('madeup'), existsSync(join(dir, 'data'))]).toEqual([false, false]);
    expect((await mine.cannotUndo({ on_conflict: 'overwrite' })).error_kind).toBe('invalid_arguments');

    expect((await mine.undo({ on_conflict: 'skip' })).not_undone).toMatchObject([{ path: '.env' }]);
    await mine.undo({ paths: ['.env'], on_conflict: 'overwrite' });
    expect([read(dir, '.env'), read(dir, 'data/app.db')]).toEqual([ENV, 'rows\n']);
    await mine.undo({ redo: true });
    expect(read(dir, '.env')).toContain('second_value');
  });

  it('undoes what changed during a long command only when it is named', async () => {
    const dir = shop();
    const mine = await open(dir);
    const job = await held(mine.caller.withHeaders(IMPATIENT), `rm draft.md; ${outlast}`);
    writeFiles(dir, { 'theirs.md': 'theirs\n' });
    await mine.sh('rm data/app.db');
    await mine.change(replacing('notes.md', 'mine', 'edited'));
    expect((await job.finish()).destroyed).toMatch(/^It, or someone else meanwhile, deleted draft\.md,/);

    expect(await mine.undo()).toEqual({
      changed: true,
      reverted: ['data/app.db', 'notes.md'].map((path) => ({ path, action: 'restored' })),
      uncertain: ['draft.md', 'theirs.md'],
      warnings: [expect.stringContaining('only if named')],
    });
    expect((await mine.undo({ paths: ['draft.md'] })).warnings).toEqual([
      expect.stringContaining('uncertain: draft.md'),
    ]);
    expect(treeOf(dir)).toMatchObject({ 'draft.md': 'draft\n', 'theirs.md': 'theirs\n' });
  });

  it("tells a running command's changes from another session's edit, and doubts two commands at once", async () => {
    const dir = shop();
    const [mine, theirs] = [await open(dir), await open(dir)];
    const job = await held(mine.caller, 'sed -i "s/line 2/agent/" notes.md');
    await theirs.change(replacing('notes.md', 'line 7', 'theirs'), { path: 'new/file', content: 'theirs\n' });
    await theirs.sh('rm draft.md');
    expect(await mine.undo()).toMatchObject({
      reverted: [{ path: 'notes.md', action: 'merged' }],
      uncertain: ['draft.md'],
    });
    await job.finish();
    expect(read(dir, 'notes.md')).toBe(`${numbered(9).replace('line 7', 'theirs')}mine\n`);
    expect([(await theirs.undo()).uncertain, existsSync(join(dir, 'new'))]).toEqual([['draft.md'], false]);
  });

  it('keeps what a command outside any session destroyed', async () => {
    const dir = shop();
    const mine = await open(dir);
    const { destroyed } = await run(mine.loose, 'rm draft.md');
    expect((await mine.undo()).changed).toBe(false);
    await mine.undo({ job_id: jobIn(destroyed) });
    expect(read(dir, 'draft.md')).toBe('draft\n');
    const other = await open(dir);
    expect((await mine.cannotUndo({ job_id: other.opened.session_id })).error_kind).toBe('invalid_arguments');
  });

  it('covers a check', async () => {
    const dir = shop();
    writeFiles(dir, { 'package.json': '{"scripts":{"test":"rm data/app.db"}}' });
    const before = treeOf(dir);
    const mine = await open(dir);
    let { output } = await mine.caller.call('project_validate', { action: 'test' });
    while (output.continuation)
      ({ output } = await mine.caller.call('project_validate', output.continuation.arguments));
    expect(output.destroyed).toContain('deleted data/app.db');
    await mine.undo();
    expect(treeOf(dir)).toEqual(before);
  });

  it('follows a command through a restart of the runner', async () => {
    const dir = shop();
    const mine = await open(dir);
    const job = await held(mine.caller, 'rm draft.md', 'echo 1 > data/app.db');
    await mine.sh('true');
    await runner.kill();
    await job.release();
    await runner.start();
    const { destroyed } = await ended(mine.caller, job.job_id);
    expect(destroyed).toMatch(/deleted draft\.md and overwrote data\/app\.db/);
    await mine.undo({ job_id: job.job_id });
    expect([read(dir, 'draft.md'), read(dir, 'data/app.db')]).toEqual(['draft\n', 'rows\n']);
  });
});

describe('what is not kept', () => {
  it('protects data past the limit from deletion, and names what was overwritten', async () => {
    const dir = shop();
    const large = (fill: string) => Buffer.alloc(2 * 1024 * 1024, fill);
    writeFiles(dir, { 'data/deleted': large('a'), 'data/written': large('b') });
    const mine = await open(dir);
    expect(mine.opened.not_kept).toMatch(
      /data\/deleted, data\/written \(4 MB, past snapshots\.max_ignored_mb\) if deleted/,
    );
    const { destroyed } = await mine.sh('echo 1 > data/written; rm data/deleted data/app.db');
    expect(destroyed).toMatch(/deleted data\/app\.db, data\/deleted, .* cannot bring back data\/written/);
    expect((await mine.undo()).not_undone).toEqual([
      { path: 'data/written', reason: expect.stringContaining('too large') },
    ]);
    expect([read(dir, 'data/app.db'), readFileSync(join(dir, 'data/deleted')).equals(large('a'))]).toEqual([
      'rows\n',
      true,
    ]);
    await mine.undo({ redo: true });
    expect(readdirSync(join(dir, 'data'))).toEqual(['written']);
  });

  it('names a cache that went, and keeps what is tracked or only called a cache later', async () => {
    const dir = shop();
    writeFiles(dir, { 'node_modules/dep/index.js': 'dep', 'dist/out.js': 'out', 'build/source.js': 'source' });
    writeFiles(dir, { 'lib/dist/tracked.js': 'tracked' });
    git(dir, 'add', '--force', 'lib');
    const mine = await open(dir);
    expect(mine.opened.not_kept).toBeUndefined();
    await mine.sh('touch data/CACHEDIR.TAG; echo build/ >> .gitignore');
    expect((await mine.sh('rm -r node_modules dist build lib data')).destroyed).toMatch(
      /no caches, so not dist\/, node_modules\/\.$/,
    );
    expect((await mine.undo()).not_undone.map(({ path }) => path).sort()).toEqual(['dist/', 'node_modules/']);
    expect(treeOf(dir)).toMatchObject({
      'build/source.js': 'source',
      'lib/dist/tracked.js': 'tracked',
      'data/app.db': 'rows\n',
    });
  });
});
