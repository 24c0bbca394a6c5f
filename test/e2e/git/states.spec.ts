import { beforeAll, describe, expect, it } from '@jest/globals';
import { execFileSync } from 'node:child_process';
import { chmodSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { commitAll, folder, git, repository, writeFiles } from '../../support/folders.js';
import { pathsOf, site } from './site.js';

function conflicted(command: string) {
  const dir = repository({ 'a.txt': 'base\n', 'b.txt': 'b\n' });
  git(dir, 'checkout', '-qb', 'other');
  writeFiles(dir, { 'a.txt': 'theirs\n' });
  commitAll(dir);
  git(dir, 'checkout', '-q', 'main');
  writeFiles(dir, { 'a.txt': 'ours\n' });
  commitAll(dir);
  expect(() => git(dir, command, 'other')).toThrow();
  return dir;
}

const outer = repository({ 'top.txt': 'top\n', 'pkg/a.txt': 'a\n', '.gitignore': 'scratch/\nw/\n' });
const origin = repository({ 'a.txt': 'a\n' });
const dirs = {
  unborn: folder({ a: 'first\n', b: 'staged\n' }),
  detached: repository({ 'a.txt': 'a\n' }),
  merge: conflicted('merge'),
  rebase: conflicted('rebase'),
  clone: folder(),
  linked: join(outer, 'w'),
  sub: join(outer, 'pkg'),
  ignored: join(outer, 'scratch'),
  modules: repository({ 'top.txt': 'top\n' }),
  plain: folder({ 'a.txt': 'a\n' }),
  broken: repository({ 'a.txt': 'a\n' }),
  sha256: folder({ 'a.txt': 'a\n' }),
  names: repository(),
  kinds: repository({
    'same.png': '\0png',
    'mode.sh': 'x\n',
    link: 'was a file\n',
    'old.txt': 'moved\n',
    blob: '\0a',
    same: 's\n',
  }),
  crlf: repository({ '.gitattributes': '* text eol=crlf\n', 'a.txt': 'one\r\ntwo\r\n', 'b.txt': 'b\r\n' }),
};
let at: Awaited<ReturnType<typeof site<keyof typeof dirs>>>;
const changes = (name: keyof typeof dirs) => at.project(name).ok('show_changes', { include_diff: true });
const status = (name: keyof typeof dirs) => at.project(name).ok('git_status');

beforeAll(async () => {
  git(outer, 'worktree', 'add', '-qb', 'side', 'w');
  mkdirSync(dirs.ignored);
  git(dirs.clone, 'clone', '-q', origin, '.');
  at = await site(dirs, {}, { GIT_DIR: join(origin, '.git'), GIT_INDEX_FILE: '/nowhere', PAGER: 'less' });
});

describe('Git reads', () => {
  it('compare with nothing before the first commit', async () => {
    git(dirs.unborn, 'init', '-qb', 'main');
    git(dirs.unborn, 'add', 'b');
    expect((await status('unborn')).stdout).toBe('## No commits yet on main\nA  b\n?? a\n');
    const { diff, head } = await changes('unborn');
    expect(head).toBeUndefined();
    expect(diff).toContain('+++ b/a\n@@ -0,0 +1 @@\n+first\n');
    expect(pathsOf(await at.project('unborn').ok('git_diff_hunks', { cached: true }))).toEqual(['b']);
  });

  it('name the commit but no branch when HEAD is detached', async () => {
    git(dirs.detached, 'checkout', '-q', '--detach');
    const head = git(dirs.detached, 'rev-parse', 'HEAD').slice(0, 12);
    expect(await changes('detached')).toEqual({ head, clean: true, files: [] });
    expect((await status('detached')).stdout).toBe('## HEAD (no branch)\n');
  });

  it.each(['merge', 'rebase'] as const)(
    'show the conflicts of a %s, which is unfinished until committed',
    async (name) => {
      const shown = await changes(name);
      expect(shown).toMatchObject({ unfinished: name, conflicts: ['a.txt'], counts: { conflicted: 1 } });
      expect(shown.diff).toContain('+<<<<<<<');
      expect((await at.project(name).ok('git_diff_hunks', { cached: true })).diff).toContain('Unmerged');
      git(dirs[name], 'checkout', 'HEAD', 'a.txt');
      expect(await changes(name)).toMatchObject({ unfinished: name, clean: false, files: [] });
    },
  );

  it('count commits ahead of and behind the upstream', async () => {
    commitAll(origin, 'Theirs');
    git(dirs.clone, 'fetch', '-q');
    commitAll(dirs.clone, 'Ours');
    commitAll(dirs.clone, 'Ours again');
    expect((await status('clone')).stdout).toBe(git(dirs.clone, 'status', '-sb'));
    expect(await changes('clone')).toMatchObject({ ahead: 2, behind: 1 });
  });

  it('keep to a linked worktree that lies inside its parent', async () => {
    const work = await at.session('linked');
    await work.ok('edit_project_files', {
      changes: [{ path: 'top.txt', edits: [{ old_text: 'top', new_text: 'side' }] }],
    });
    expect(await changes('linked')).toMatchObject({ branch: 'side', files: [{ path: 'top.txt' }] });
    expect(readFileSync(join(outer, 'top.txt'), 'utf8')).toBe('top\n');
  });

  it('show only the project when it is a subfolder, by its own paths', async () => {
    writeFiles(outer, { 'top.txt': 'outside\n', 'other.txt': 'outside\n', 'pkg/a.txt': 'A\n', 'pkg/new/b.txt': 'b\n' });
    expect((await status('sub')).stdout).toBe('## main\n M a.txt\n?? new/b.txt\n');
    const shown = await changes('sub');
    expect(pathsOf(shown)).toEqual(['a.txt', 'new/b.txt']);
    expect(shown.diff).toContain('--- a/a.txt\n+++ b/a.txt\n');
    expect(shown.diff).not.toContain('outside');
    commitAll(outer);
    const range = await at.project('sub').ok('git_diff_hunks', { base_commit: 'HEAD~' });
    expect(pathsOf(range)).toEqual(['a.txt', 'new/b.txt']);
  });

  it.each(['plain', 'ignored'] as const)("compare a %s folder with the session's start", async (name) => {
    expect(await status(name)).toMatchObject({ exit_code: 128, non_git_project: true });
    expect(await changes(name)).toMatchObject({
      non_git_project: true,
      warning: expect.stringContaining('session_id'),
    });
    expect(await at.project(name).fails('git_diff_hunks')).toMatchObject({ error_kind: 'not_a_repository' });
    const work = await at.session(name);
    writeFiles(dirs[name], { 'new.txt': 'new\n' });
    const shown = await work.ok('show_changes', { include_diff: true });
    expect(shown).toMatchObject({ since: 'session', files: [{ path: 'new.txt', status: 'added', additions: 1 }] });
  });

  it('see the files of submodules and nested repositories', async () => {
    const dir = dirs.modules;
    git(dir, '-c', 'protocol.file.allow=always', 'submodule', 'add', '-q', origin, 'lib');
    commitAll(dir);
    expect((await changes('modules')).clean).toBe(true);
    writeFiles(dir, { 'lib/a.txt': 'changed\n', 'lib/new.txt': 'new\n', 'nested/n.txt': 'nested\n' });
    git(join(dir, 'nested'), 'init', '-q');
    expect((await status('modules')).stdout).toBe('## main\n M lib/a.txt\n?? nested/\n?? lib/new.txt\n');
    const shown = await changes('modules');
    expect(pathsOf(shown)).toEqual(['lib/a.txt', 'lib/new.txt', 'nested/n.txt']);
    expect(shown.diff).toContain('+++ b/lib/a.txt\n@@ -1 +1 @@\n-a\n+changed\n');
    commitAll(join(dir, 'lib'));
    expect((await changes('modules')).diff).toContain('+Subproject commit');
  });

  it("say why when Git refuses the repository, and still show the session's changes", async () => {
    writeFiles(dirs.broken, { '.git/config': '[core\n' });
    expect(await status('broken')).toMatchObject({ exit_code: 128, stderr: expect.stringContaining('bad config') });
    const work = await at.session('broken');
    writeFiles(dirs.broken, { 'a.txt': 'b\n' });
    expect(pathsOf(await work.ok('show_changes'))).toEqual(['a.txt']);
  });

  it('work in a SHA-256 repository', async () => {
    git(dirs.sha256, 'init', '-q', '--object-format=sha256');
    git(dirs.sha256, 'add', '.');
    writeFiles(dirs.sha256, { 'b.txt': 'b\n' });
    expect(pathsOf(await changes('sha256'))).toEqual(['a.txt', 'b.txt']);
  });

  it('give back any legal file name', async () => {
    const names = ['né b.txt', '-n', 'two\nlines', 'tab\t"quote"\\', ':(top)*', ' padded ', 'git~1', '\x7f', '日本語'];
    const write = (text: string) => {
      for (const name of names) writeFileSync(join(dirs.names, name), text);
      writeFileSync(Buffer.concat([Buffer.from(`${dirs.names}/`), Buffer.from([0xfc])]), text);
    };
    const work = await at.session('names');
    const expectAll = async (line: string, since: string) => {
      const shown = await work.ok('show_changes', { include_diff: true, since });
      expect(pathsOf(shown)).toEqual([...names, '\ufffd'].sort());
      expect(shown.diff.split(line)).toHaveLength(names.length + 2);
    };
    git(dirs.names, 'config', 'core.protectNTFS', 'false');
    write('one\n');
    await expectAll('+one\n', 'head');
    commitAll(dirs.names);
    write('second\n');
    await expectAll('+second\n', 'head');
    await expectAll('+second\n', 'session');
    for (const name of names) expect(pathsOf(await work.ok('git_diff_hunks', { paths: [name] }))).toEqual([name]);
    expect((await status('names')).stdout).toMatch(/ M né b\.txt\n.* M "two\\nlines"\n/s);
  });

  it('describe modes, links, renames and binaries, and skip a file that was only touched', async () => {
    const dir = dirs.kinds;
    chmodSync(join(dir, 'mode.sh'), 0o755);
    rmSync(join(dir, 'link'));
    symlinkSync('/etc/passwd', join(dir, 'link'));
    git(dir, 'mv', 'old.txt', 'new.txt');
    writeFiles(dir, { blob: '\0b', empty: '' });
    execFileSync('touch', ['-t', '200001010000', join(dir, 'same'), join(dir, 'same.png')]);
    const { files, diff } = await changes('kinds');
    expect(files).toEqual([
      { path: 'blob', status: 'modified', binary: true },
      { path: 'link', status: 'modified', additions: 1, deletions: 1 },
      { path: 'mode.sh', status: 'modified' },
      { path: 'new.txt', status: 'renamed', from: 'old.txt' },
      { path: 'empty', status: 'added' },
    ]);
    for (const part of ['new mode 100755', '-was a file', '+/etc/passwd', 'rename to new.txt', 'Binary files']) {
      expect(diff).toContain(part);
    }
    expect(pathsOf(await at.project('kinds').ok('show_changes', { paths: ['link'] }))).toEqual(['link']);
  });

  it('do not take converted line endings for changes', async () => {
    writeFiles(dirs.crlf, { 'a.txt': 'one\r\n2\r\n' });
    expect((await changes('crlf')).files).toEqual([{ path: 'a.txt', status: 'modified', additions: 1, deletions: 1 }]);
  });
});

describe('a runner whose Git cannot help', () => {
  it('says that Git is missing', async () => {
    const bare = await site({ app: repository({ a: 'a' }) }, {}, { PATH: folder() });
    const work = await bare.session('app');
    expect((await work.ok('git_status')).stderr).toContain('install Git');
    expect((await work.fails('show_changes')).error).toContain('install Git');
    expect(await work.fails('create_workspace_checkpoint')).toMatchObject({ error_kind: 'git_unavailable' });
  });

  it('says that another account owns the repository', async () => {
    // Only root can give a folder away, so Git's own switch makes it doubt the owner.
    const real = execFileSync('sh', ['-c', 'command -v git'], { encoding: 'utf8' }).trim();
    const bin = folder({ git: `#!/bin/sh\nGIT_TEST_ASSUME_DIFFERENT_OWNER=1 exec ${real} "$@"\n` });
    chmodSync(join(bin, 'git'), 0o755);
    const dir = repository({ a: 'a\n' });
    const work = await (await site({ dir }, {}, { PATH: bin, HOME: bin })).session('dir');
    expect((await work.ok('git_status')).stderr).toContain('safe.directory');
    writeFiles(dir, { a: 'b\n' });
    expect(pathsOf(await work.ok('show_changes'))).toEqual(['a']);
  });
});
