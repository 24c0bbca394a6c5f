import { beforeAll, describe, expect, it } from '@jest/globals';
import { chmodSync, existsSync, lstatSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Caller } from '../../support/caller.js';
import { commitAll, folder, git, repository, writeFiles } from '../../support/folders.js';
import { numbered } from '../../support/texts.js';
import { pathsOf, site } from './site.js';

const SECRET = numbered(10, 'PASSWORD=hunter');
const dirs = {
  hostile: repository({
    'a.txt': 'a\n',
    '.gitattributes': '*.txt filter=x=y diff=x\n*.md filter=long\n',
    'b.md': 'b\n',
  }),
  partial: folder(),
  busy: repository({ 'a.txt': 'a\n' }),
  untouched: repository({ 'a.txt': 'a\n' }),
  secrets: repository({ '.env': SECRET, '.ENV': SECRET, 'a.pem': SECRET, '.env.example': 'A=\n' }),
  staged: repository({ '.env': SECRET, 'notes.txt': numbered(10, 'hunter note') }),
  moved: repository({ '.env': SECRET }),
  elsewhere: repository({ 'a.txt': 'a\n' }),
};
let at: Awaited<ReturnType<typeof site<keyof typeof dirs>>>;

beforeAll(async () => {
  at = await site(dirs);
});

/** Every read there is, as one text. */
async function readEverything(work: Caller) {
  const calls: [string, Record<string, unknown>][] = [
    ['git_status', {}],
    ['git_log', { path: 'a.txt', include_diff: true }],
    ['git_log', { text: 'a' }],
    ['show_changes', { include_diff: true }],
    ['show_changes', { include_diff: true, since: 'session' }],
    ['git_diff_hunks', { cached: true }],
    ['review_changes', { scope: { kind: 'committed', base_commit: 'HEAD' } }],
    ['workspace_hygiene_check', { include_tracked: true }],
    ['create_workspace_checkpoint', {}],
  ];
  const outputs = [];
  for (const [tool, args] of calls) outputs.push(await work.ok(tool, args));
  return JSON.stringify(outputs);
}

/** A program that leaves a file, named by its first argument, in `marks`. */
function tripwire() {
  const marks = folder();
  const bin = folder({ run: `#!/bin/sh\ntouch "${marks}/\${1:-hook}"\nexit 1\n` });
  chmodSync(join(bin, 'run'), 0o755);
  return { program: join(bin, 'run'), bin, ran: () => readdirSync(marks) };
}

function addSubmodule(dir: string, files: Record<string, string>) {
  git(dir, '-c', 'protocol.file.allow=always', 'submodule', 'add', '-q', repository(files), 'lib');
  commitAll(dir);
  return join(dir, 'lib');
}

describe("a repository's own configuration", () => {
  it('runs no program, nor does that of a submodule', async () => {
    const { program, bin, ran } = tripwire();
    const lib = addSubmodule(dirs.hostile, { 'c.txt': 'c\n', '.gitattributes': '* filter=inner diff=x\n' });
    const work = await at.session('hostile');
    writeFiles(dirs.hostile, { 'a.txt': 'A\n', 'b.md': 'B\n', 'lib/c.txt': 'C\n' });
    const shared = [
      'core.fsmonitor',
      'core.pager',
      'diff.external',
      'diff.x.textconv',
      'diff.x.command',
      'gpg.program',
    ];
    for (const key of [...shared, 'filter.x=y.clean', 'filter.long.process'])
      git(dirs.hostile, 'config', key, `${program} ${key}`);
    for (const key of [...shared, 'filter.inner.clean']) git(lib, 'config', key, `${program} inner-${key}`);
    git(dirs.hostile, 'config', 'filter.long.required', 'true');
    git(dirs.hostile, 'config', 'core.hooksPath', bin);
    writeFiles(bin, { 'post-index-change': `#!/bin/sh\n${program}\n` });
    chmodSync(join(bin, 'post-index-change'), 0o755);

    const seen = await readEverything(work);
    for (const line of ['+A', '+B', '+C']) expect(seen).toContain(line);
    expect(ran()).toEqual([]);

    git(dirs.hostile, 'config', '--remove-section', 'filter.long');
    git(dirs.hostile, 'status');
    expect(ran()).toEqual(expect.arrayContaining(['core.fsmonitor', 'filter.x=y.clean', 'inner-filter.inner.clean']));
  });

  it('fetches nothing for a partial clone', async () => {
    const { program, ran } = tripwire();
    const origin = repository({ 'a.txt': 'old\n' });
    writeFiles(origin, { 'a.txt': 'new\n' });
    commitAll(origin);
    git(origin, 'config', 'uploadpack.allowFilter', 'true');
    git(dirs.partial, 'clone', '-q', '--filter=blob:none', `file://${origin}`, '.');
    git(dirs.partial, 'config', 'remote.origin.uploadpack', `${program} fetch`);
    git(dirs.partial, 'config', 'protocol.file.allow', 'always');
    const failure = await at.project('partial').fails('git_diff_hunks', { base_commit: 'HEAD~' });
    expect(failure.error_kind).toBe('git_failed');
    expect(ran()).toEqual([]);
  });

  it('cannot point reads at another folder', async () => {
    git(dirs.elsewhere, 'config', 'core.worktree', folder({ 'a.txt': 'private\n' }));
    const { raw } = await at.project('elsewhere').call('show_changes', { include_diff: true });
    expect(raw).toContain('non_git_project');
    expect(raw).not.toContain('private');
  });
});

describe("the user's Git metadata", () => {
  it('is never locked against their commits', async () => {
    let polls = 0;
    const poll = async () => {
      for (; polls < 12; polls++) await at.project('busy').call('show_changes', { include_diff: true });
    };
    const polling = Promise.all([poll(), poll()]);
    for (let n = 0; polls < 12; n++) {
      writeFiles(dirs.busy, { 'a.txt': `${n}\n` });
      commitAll(dirs.busy);
      await nextTurn();
    }
    await polling;
    expect(readdirSync(join(dirs.busy, '.git'))).not.toContain('index.lock');
  });

  it('is neither changed nor listed, even by a restore', async () => {
    const dir = dirs.untouched;
    addSubmodule(dir, { 'c.txt': 'c\n' });
    const metadata = () =>
      ['lib/.git', ...readdirSync(join(dir, '.git'), { recursive: true }).map((name) => `.git/${name}`)].map(
        (name) => `${name} ${lstatSync(join(dir, name)).ctimeMs}`,
      );
    const before = metadata();
    const work = await at.session('untouched');
    const { checkpoint_id } = await work.ok('create_workspace_checkpoint');
    writeFiles(dir, { 'a.txt': 'a\n', 'lib/c.txt': 'C\n' });
    await readEverything(work);
    expect(pathsOf(await work.ok('show_changes', { paths: ['.'] }))).toEqual(['lib/c.txt']);
    expect((await work.fails('show_changes', { paths: ['.git'] })).error_kind).toBe('sensitive_path');
    expect(await work.ok('restore_workspace_checkpoint', { checkpoint_id, confirm: true })).toMatchObject({
      written: 1,
    });
    expect(metadata()).toEqual(before);
  });
});

describe('secret files', () => {
  it('are in no diff and no snapshot', async () => {
    const work = await at.session('secrets');
    const changed = `${SECRET}MORE=hunter\n`;
    writeFiles(dirs.secrets, {
      '.env': changed,
      '.ENV': changed,
      'a.pem': changed,
      id_rsa: changed,
      '.env.example': 'B=\n',
    });
    git(dirs.secrets, 'add', '.env');
    expect(await readEverything(work)).not.toContain('hunter');
    expect(await work.ok('show_changes')).toMatchObject({ files: [{ path: '.env.example' }], secret_files_hidden: 4 });
    expect((await work.fails('git_diff_hunks', { paths: ['.ENV'] })).error_kind).toBe('sensitive_path');
    commitAll(dirs.secrets);
    expect(pathsOf(await work.ok('git_diff_hunks', { base_commit: 'HEAD~' }))).toEqual(['.env.example']);
    const stores = readdirSync(at.stores).map((project) => join(at.stores, project, 'snapshots/store-v1'));
    const stored = stores
      .filter((store) => existsSync(store))
      .map((store) => git(store, '--git-dir=.', 'cat-file', '--batch-all-objects', '--batch'));
    expect(stored.join()).toContain('.env.example');
    expect(stored.join()).not.toContain('hunter');
  });

  it('stay hidden through a rename, either way', async () => {
    const work = await at.session('staged');
    git(dirs.staged, 'mv', '.env', 'config.txt');
    git(dirs.staged, 'mv', 'notes.txt', 'notes.key');
    writeFiles(dirs.staged, { 'config.txt': `${SECRET}one more line\n` });
    expect(await readEverything(work)).not.toContain('hunter');
    const narrowed = await work.ok('git_diff_hunks', { paths: ['config.txt'] });
    expect(narrowed.diff).toBe(
      'diff --git a/config.txt b/config.txt\nWithheld: its content was moved from or to a secret file.\n',
    );
    commitAll(dirs.staged);
    const range = await work.ok('git_diff_hunks', { base_commit: 'HEAD~' });
    expect(pathsOf(range)).toEqual(['config.txt', 'notes.txt']);
    expect(range.diff + (await readEverything(work))).not.toContain('hunter');
  });

  it('stay hidden when moved to an untracked name', async () => {
    const work = await at.session('moved');
    renameSync(join(dirs.moved, '.env'), join(dirs.moved, 'backup.txt'));
    expect(await readEverything(work)).not.toContain('hunter');
    rmSync(join(dirs.moved, 'backup.txt'));
    expect((await work.ok('show_changes')).files).toEqual([]);
  });
});
