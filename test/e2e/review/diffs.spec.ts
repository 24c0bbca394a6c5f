import { beforeAll, describe, expect, it } from '@jest/globals';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { commitAll, folder, git, repository, writeFiles } from '../../support/folders.js';
import { numbered } from '../../support/texts.js';
import { pathsOf, site } from '../git/site.js';
import { allPages } from './pages.js';

const before = { 'big.txt': numbered(3000), 'src/a.txt': 'a\n', 'src/b.txt': 'b\n', 'srcs.txt': 's\n' };
const after = {
  'big.txt': numbered(3000).replace(/^line (\d*0)$/gm, 'LINE $1'),
  'src/a.txt': 'A\n',
  'srcs.txt': 'S\n',
  'new.txt': numbered(3000, 'new'),
};
const dirs = {
  paged: repository(before),
  many: repository(),
  history: repository({ 'a.txt': 'one\n' }),
  dirty: repository({ 'a.txt': numbered(20), 'b.txt': 'b\n' }),
  crowded: repository({ 'a.txt': 'a\n' }),
  untidy: repository({ '.gitignore': 'ignored.tmp\n', 'old.bak': '', '.npmrc': '' }),
};
let at: Awaited<ReturnType<typeof site<keyof typeof dirs>>>;

beforeAll(async () => {
  writeFiles(dirs.paged, after);
  at = await site(dirs, { snapshots: { max_files: 400 } });
});

describe('paging', () => {
  it('delivers a large diff within the budget, as pages that together apply', async () => {
    const pages = await allPages(at.project('paged'), 'show_changes', { include_diff: true });
    expect(pages.length).toBeGreaterThan(2);
    for (const page of pages) expect(JSON.stringify(page).length).toBeLessThanOrEqual(24 * 1024);
    const text = pages.map(({ diff }) => diff).join('');
    expect(text.match(/^\+new \d+$/gm)).toEqual(
      after['new.txt']
        .trim()
        .split('\n')
        .map((line) => `+${line}`),
    );
    expect(text.match(/^\+LINE/gm)).toHaveLength(300);

    const [whole] = await allPages(at.project('paged'), 'read_git_diff_hunks', { max_page_bytes: 1e6 });
    const copy = folder(before);
    execFileSync('git', ['apply'], { cwd: copy, input: whole.diff });
    for (const [path, content] of Object.entries(after)) expect(readFileSync(join(copy, path), 'utf8')).toBe(content);
  });

  it('ends a page at max_hunks or max_hunk_lines', async () => {
    const project = at.project('paged');
    expect(await project.ok('git_diff_hunks', { max_hunks: 2 })).toMatchObject({ hunk_count: 2, has_more: true });
    const { continuation } = await project.ok('git_diff_hunks', { paths: ['new.txt'], max_hunk_lines: 2 });
    expect((await project.ok(continuation.tool, continuation.arguments)).diff).toMatch(
      /@@ -0,0 \+3,2 @@\n\+new 3\n\+new 4\n$/,
    );
  });

  it('selects files and folders, not prefixes', async () => {
    expect(pathsOf(await at.project('paged').ok('show_changes', { paths: ['./src/'] }))).toEqual(['src/a.txt']);
    for (const path of ['sr', '*.txt']) {
      const nothing = { files: [], warning: expect.stringMatching(/^No changed file is at or under paths/) };
      expect(await at.project('paged').ok('show_changes', { paths: [path] })).toMatchObject(nothing);
    }
    expect((await at.project('paged').fails('show_changes', { paths: ['../x'] })).error_kind).toBe('invalid_path');
  });

  it('refuses a continuation once the files have changed', async () => {
    const project = at.project('paged');
    const { continuation } = await project.ok('review_changes', {
      scope: { kind: 'workspace' },
      paths: ['big.txt'],
      max_hunks: 1,
    });
    writeFiles(dirs.paged, { 'big.txt': after['big.txt'].replace('LINE 20', 'line 2O') });
    const failure = await project.fails(continuation.tool, continuation.arguments);
    expect(failure.error_kind).toBe('snapshot_changed');
    expect(pathsOf(await project.ok(failure.suggested_call.tool, failure.suggested_call.arguments))).toEqual([
      'big.txt',
    ]);
    expect((await project.fails('show_changes', { continuation: 'page 2' })).error_kind).toBe('invalid_arguments');
  });

  it('pages a long list of files too', async () => {
    const names = Array.from({ length: 250 }, (_, n) => `f${n}.txt`).sort();
    writeFiles(dirs.many, Object.fromEntries(names.map((name) => [name, `${name}\n`])));
    const lists = await allPages(at.project('many'), 'read_workspace_changes', {});
    expect(lists[0]).toMatchObject({ diff_stat: '250 files, +250 -0', files_omitted: 50 });
    expect(lists.flatMap(pathsOf)).toEqual(names);
    const diffs = await allPages(at.project('many'), 'git_diff_hunks', {});
    expect(diffs.flatMap(({ diff }) => diff.match(/(?<=^\+)f.*/gm))).toEqual(names);
  });
});

describe('scopes', () => {
  it('compare commits, the index or the working files', async () => {
    const project = at.project('history');
    const base = git(dirs.history, 'rev-parse', 'HEAD').trim();
    writeFiles(dirs.history, { 'a.txt': 'two\n' });
    const head = commitAll(dirs.history);
    writeFiles(dirs.history, { 'a.txt': 'three\n' });
    git(dirs.history, 'add', '.');
    writeFiles(dirs.history, { 'a.txt': 'four\n' });
    const diff = async (tool: string, args = {}) => (await project.ok(tool, args)).diff.split('@@\n')[1];
    expect(await diff('git_diff_hunks', { base_commit: base, head_commit: head })).toBe('-one\n+two\n');
    expect(await diff('review_changes', { scope: { kind: 'committed', base_commit: 'main~' } })).toBe('-one\n+two\n');
    expect(await diff('git_diff_hunks', { cached: true })).toBe('-two\n+three\n');
    expect(await diff('git_diff_hunks')).toBe('-two\n+four\n');
  });

  it.each([
    ['git_diff_hunks', { base_commit: 'f'.repeat(40) }, 'unknown_commit'],
    ['git_diff_hunks', { base_commit: '--output=x' }, 'invalid_arguments'],
    ['git_diff_hunks', { base_commit: 'HEAD', cached: true }, 'invalid_arguments'],
    ['git_diff_hunks', { head_commit: 'HEAD' }, 'invalid_arguments'],
    ['review_changes', { scope: { kind: 'committed' } }, 'invalid_arguments'],
    ['review_changes', { scope: { kind: 'workspace', base_commit: 'HEAD' } }, 'invalid_arguments'],
    ['review_changes', { scope: { kind: 'sealed', id: 'wc_diff_x' } }, 'unknown_sealed_diff'],
    ['show_changes', { since: 'session' }, 'invalid_arguments'],
  ])('refuse %s %j', async (tool, args, kind) => {
    expect((await at.project('history').fails(tool, args)).error_kind).toBe(kind);
  });

  it("tell a session's changes from earlier ones, committed or not", async () => {
    const earlier = numbered(20).replace('line 1\n', 'earlier\n');
    writeFiles(dirs.dirty, { 'a.txt': earlier, 'b.txt': 'earlier\n' });
    const work = await at.session('dirty');
    writeFiles(dirs.dirty, { 'a.txt': earlier.replace('line 20', 'mine') });
    expect(pathsOf(await work.ok('show_changes'))).toEqual(['a.txt', 'b.txt']);
    commitAll(dirs.dirty);
    const text = await work.text('show_changes', { since: 'session', include_diff: true, session_event_limit: 1 });
    expect(text).toContain('\n-line 20\n+mine\n');
    expect(text).toContain('tool=show_changes');
    expect(text).not.toContain('earlier');
  });

  it('still show tracked changes in a project too large to snapshot', async () => {
    writeFiles(dirs.crowded, {
      ...Object.fromEntries(Array.from({ length: 400 }, (_, n) => [`data/${n}`, ''])),
      'a.txt': 'b\n',
    });
    const work = await at.session('crowded');
    const shown = await work.ok('show_changes', { include_diff: true });
    expect(shown).toMatchObject({ diff: expect.stringContaining('+b'), warning: expect.stringContaining('max_files') });
    expect((await work.fails('show_changes', { since: 'session' })).error_kind).toBe('baseline_missing');
  });
});

describe('workspace_hygiene_check', () => {
  it('names what should not be committed, gravest first', async () => {
    const project = at.project('untidy');
    expect(await project.ok('check_workspace_hygiene')).toEqual({ clean: true, findings: [] });
    writeFiles(dirs.untidy, {
      'a.orig': '',
      'ignored.tmp': '',
      'ok.txt': '',
      dump: Buffer.alloc(6e6),
      '.env': '',
      'a.key': '',
    });
    writeFiles(dirs.untidy, { 'node_modules/a/test.pem': '', 'node_modules/b/i.js': '', '.ssh/work': '' });
    git(dirs.untidy, 'add', 'a.key');
    expect((await project.ok('workspace_hygiene_check')).findings).toEqual([
      { kind: 'secret_like_path', path: 'a.key', state: 'staged' },
      { kind: 'secret_like_path', path: '.env', state: 'untracked' },
      { kind: 'secret_like_path', path: '.ssh/', state: 'untracked' },
      { kind: 'large_untracked_file', path: 'dump', state: 'untracked', bytes: 6e6 },
      { kind: 'temporary_file', path: 'a.orig', state: 'untracked' },
      { kind: 'cache_path', path: 'node_modules/', state: 'untracked' },
      { kind: 'dirty_worktree', files: 8 },
    ]);
    const { findings } = await project.ok('workspace_hygiene_check', { include_tracked: true });
    expect(findings.filter(({ state }) => state === 'tracked').map(({ path }) => path)).toEqual(['.npmrc', 'old.bak']);
    expect(await project.ok('workspace_hygiene_check', { max_findings: 1 })).toMatchObject({
      clean: false,
      findings_omitted: 6,
    });
  });
});
