import { beforeAll, describe, expect, it } from '@jest/globals';
import { chmodSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import type { Caller } from '../../support/caller.js';
import { commitAll, git, repository, writeFiles } from '../../support/folders.js';
import { numbered } from '../../support/texts.js';
import { pathsOf, site } from '../git/site.js';
import { allPages } from './pages.js';

const TEXT = numbered(40);
const dir = repository({ 'a.txt': TEXT, 'b.txt': 'b\n' });
const first = git(dir, 'rev-parse', 'HEAD').trim();
const DIFF = { include_diff: true };
let at: Awaited<ReturnType<typeof site<'app' | 'other'>>>;

beforeAll(async () => {
  at = await site({ app: dir, other: repository() });
});

/** A session that begins with the first commit, and these files on top of it. */
function begin(dirt = {}) {
  git(dir, 'reset', '-q', '--hard', first);
  git(dir, 'clean', '-qfd');
  writeFiles(dir, dirt);
  return at.session('app');
}

async function isReviewed(work: Caller) {
  const { acceptance } = await work.ok('finish_coding_task', { include_diff: false });
  return !(acceptance.reason_codes ?? []).includes('review_missing');
}

async function isReviewedAfter(work: Caller, tool: string, args = {}) {
  await work.ok(tool, args);
  return isReviewed(work);
}

describe('a review', () => {
  it('needs the diff of every changed file, at the current source', async () => {
    const work = await begin();
    expect(await isReviewed(work)).toBe(true);
    writeFiles(dir, { 'b.txt': 'B\n', 'new.txt': 'new\n' });
    expect(await isReviewedAfter(work, 'show_changes')).toBe(false);
    expect(await isReviewedAfter(work, 'git_diff_hunks', { paths: ['b.txt'] })).toBe(false);
    const finished = await work.ok('finish_coding_task', { include_diff: false });
    const rest = finished.suggested_next_actions.find(({ tool }) => tool === 'show_changes');
    expect(rest.arguments.paths).toEqual(['new.txt']);
    expect(await isReviewedAfter(work, rest.tool, rest.arguments)).toBe(true);
    writeFiles(dir, { 'b.txt': 'later\n' });
    expect(await isReviewed(work)).toBe(false);
    writeFiles(dir, { 'b.txt': 'B\n' });
    expect(await isReviewed(work)).toBe(true);
  });

  it('is asked again only for a file that changed again, and a lock file counts by its summary', async () => {
    const work = await begin();
    const finish = async () => (await work.ok('finish_coding_task')).changes.diff;
    writeFiles(dir, { 'b.txt': 'B\n', 'new.txt': 'first\n', 'yarn.lock': numbered(5000) });
    expect(await finish()).toMatch(/\+B\n[^]*\+first/);
    expect(await isReviewed(work)).toBe(true);
    writeFiles(dir, { 'new.txt': 'second\n', 'yarn.lock': numbered(4000) });
    expect(await isReviewed(work)).toBe(false);
    const again = await finish();
    expect(again.match(/^\+[^+].*/gm)).toEqual(['+second']);
    expect([again, await isReviewed(work)]).toEqual([expect.stringContaining('Generated: +4000'), true]);
    writeFiles(dir, { 'app.min.js': 'by hand\n', 'deploy-lock.yml': numbered(20) });
    expect(await isReviewed(work)).toBe(false);
    expect(await finish()).toMatch(/\+line 20\n[^]*\+by hand/);
    chmodSync(join(dir, 'b.txt'), 0o755);
    expect(await isReviewed(work)).toBe(false);
  });

  it('is not given by a finish whose diff was cut, until the rest has been read', async () => {
    const work = await begin();
    writeFiles(dir, { 'new.txt': numbered(3500) });
    const { acceptance, suggested_next_actions } = await work.ok('finish_coding_task');
    expect(acceptance.reason_codes).toContain('review_missing');
    const rest = suggested_next_actions.find(({ tool }) => tool === 'show_changes');
    expect((await allPages(work, rest.tool, rest.arguments))[0].diff).not.toContain('+line 1\n');
    expect(await isReviewed(work)).toBe(true);
  });

  it('needs every page, delivered to that session', async () => {
    const work = await begin();
    writeFiles(dir, { 'new.txt': numbered(9) });
    const pages = await allPages(at.project('app'), 'git_diff_hunks', { max_hunk_lines: 3 });
    const [one, two, three] = [undefined, ...pages.map((page) => page.continuation?.arguments.continuation)];
    const read = (continuation?: string) =>
      isReviewedAfter(work, 'git_diff_hunks', { max_hunk_lines: 3, continuation });
    expect([await read(one), await read(three), await read(two), await read(three)]).toEqual([
      false,
      false,
      false,
      true,
    ]);
  });

  it('counts for the session that _wc.record names, on later pages too', async () => {
    const work = await begin();
    writeFiles(dir, { 'new.txt': numbered(9) });
    await allPages(at.project('app'), 'git_diff_hunks', { max_hunk_lines: 5, _wc: { record: work.opened.session_id } });
    expect(await isReviewed(work)).toBe(true);
  });

  it('is not given by a diff that leaves out what the session committed', async () => {
    const work = await begin();
    writeFiles(dir, { 'a.txt': TEXT.replace('line 1\n', 'committed\n') });
    commitAll(dir);
    writeFiles(dir, { 'a.txt': TEXT.replace('line 1\n', 'committed\n').replace('line 40', 'later') });
    expect(await isReviewedAfter(work, 'show_changes', DIFF)).toBe(false);
    expect(await isReviewedAfter(work, 'git_diff_hunks', { base_commit: first })).toBe(false);
    commitAll(dir);
    expect(await isReviewedAfter(work, 'git_diff_hunks', { base_commit: first })).toBe(true);
  });

  it('is given by a staged diff only if the index holds the working file', async () => {
    const work = await begin();
    writeFiles(dir, { 'b.txt': 'staged\n' });
    git(dir, 'add', '.');
    writeFiles(dir, { 'b.txt': 'unstaged\n' });
    expect(await isReviewedAfter(work, 'git_diff_hunks', { cached: true })).toBe(false);
    git(dir, 'add', '.');
    expect(await isReviewedAfter(work, 'git_diff_hunks', { cached: true })).toBe(true);
  });

  it('is given by a diff that also shows earlier changes, unless the session overwrote one', async () => {
    const earlier = TEXT.replace('line 1\n', 'earlier\n');
    const work = await begin({ 'a.txt': earlier });
    writeFiles(dir, { 'a.txt': earlier.replace('line 40', 'mine') });
    expect(await isReviewedAfter(work, 'show_changes', DIFF)).toBe(true);
    writeFiles(dir, { 'a.txt': TEXT.replace('line 40', 'mine') });
    expect(await isReviewedAfter(work, 'show_changes', DIFF)).toBe(false);
    expect(await isReviewedAfter(work, 'review_changes', { scope: { kind: 'session' } })).toBe(true);
  });

  it.each(['staged', 'unstaged'])('follows a %s rename', async (state) => {
    const work = await begin();
    renameSync(join(dir, 'a.txt'), join(dir, 'moved.txt'));
    if (state === 'staged') git(dir, 'add', '--all');
    expect(await isReviewedAfter(work, 'show_changes', DIFF)).toBe(true);
  });

  it("is not given where the repository's settings hide the change", async () => {
    const work = await begin({ '.gitattributes': 'a.txt -diff\n' });
    writeFiles(dir, { 'a.txt': 'hidden\n' });
    expect(await isReviewedAfter(work, 'show_changes', DIFF)).toBe(false);
    writeFiles(dir, { 'a.txt': TEXT, 'b.txt': 'B\n' });
    chmodSync(join(dir, 'b.txt'), 0o755);
    git(dir, 'config', 'core.fileMode', 'false');
    expect(await isReviewedAfter(work, 'show_changes', DIFF)).toBe(false);
    git(dir, 'config', 'core.fileMode', 'true');
    expect(await isReviewedAfter(work, 'show_changes', DIFF)).toBe(true);
  });
});

describe('a sealed diff', () => {
  const seal = async (work: Caller) => (await work.ok('finish_coding_task', { include_diff: false })).sealed_diff_id;

  it('says so when it is cut', async () => {
    const work = await begin();
    writeFiles(dir, { 'huge.txt': numbered(250_000) });
    const page = await work.ok('review_changes', { scope: { kind: 'sealed', id: await seal(work) } });
    expect(page).toMatchObject({
      files: [{ additions: 250_000 }],
      warning: expect.stringContaining('sealed whole: huge.txt'),
    });
  });

  it('never changes, and is read in pages while the runner is away', async () => {
    const work = await begin();
    writeFiles(dir, { 'b.txt': 'B\n', 'new.txt': numbered(4000) });
    const id = await seal(work);
    expect(await seal(work)).toBe(id);
    const scope = { kind: 'sealed', id };
    await allPages(work, 'review_changes', { scope });
    expect(await isReviewed(work)).toBe(false);
    writeFiles(dir, { 'b.txt': 'later\n' });
    expect(await seal(work)).not.toBe(id);
    await at.runner.stop();

    const pages = await allPages(at.project('app'), 'review_changes', { scope });
    expect(pages.length).toBeGreaterThan(1);
    expect(pathsOf(pages[0])).toEqual(['b.txt', 'new.txt']);
    expect(pages.flatMap(({ diff }) => diff.match(/(?<=^\+)line.*\n/gm)).join('')).toBe(numbered(4000));
    expect((await work.ok('review_changes', { scope, paths: ['b.txt'] })).diff).toMatch(/-b\n\+B\n$/);
    expect((await at.project('other').fails('review_changes', { scope })).error_kind).toBe('unknown_sealed_diff');
  });
});
