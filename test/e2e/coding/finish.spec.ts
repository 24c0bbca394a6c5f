import { beforeAll, beforeEach, describe, expect, test } from '@jest/globals';
import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { eventually } from '../../support/eventually.js';
import { commitAll, git, repository, writeFiles } from '../../support/folders.js';
import { connect, startServer } from '../../support/product.js';

const dir = repository({ 'notes.txt': 'one\n', '.gitignore': 'out/\n' });
const first = git(dir, 'rev-parse', 'HEAD').trim();
let server, runner, work;

beforeAll(async () => {
  server = await startServer();
  runner = await connect(server.url, dir);
});

beforeEach(async () => {
  git(dir, 'reset', '--hard', first);
  git(dir, 'clean', '-fdx');
  work = await server.caller.session(runner.project);
});

const finish = (args = {}) => work.ok('finish_coding_task', args);
const blockers = async () => (await finish()).task_outcome.blocking_reasons;
const replace = (old_text, new_text, args = {}) =>
  work.call('edit_project_files', { changes: [{ path: 'notes.txt', edits: [{ old_text, new_text }] }], ...args });

test('work that only read needs no evidence, even in a read-only session', async () => {
  const { session_ref } = await server.caller.ok('start_session', { project: runner.project, mode: 'read_only' });
  expect(await finish({ session_id: session_ref })).toMatchObject({
    acceptance: { state: 'not_applicable', reason_codes: [] },
    task_outcome: { status: 'pass', blocking: false },
    changes: { total: 0 },
  });
});

test('dirty paths are named only where they differ from the changes', async () => {
  const dirtyPaths = async () => [
    (await finish()).workspace.dirty_paths,
    (await work.ok('read_session_handoff')).handoff_brief.workspace.dirty_paths,
  ];
  await replace('one', 'two');
  expect(await dirtyPaths()).toEqual([undefined, undefined]);
  work = await server.caller.session(runner.project);
  expect(await dirtyPaths()).toEqual([['notes.txt'], ['notes.txt']]);
});

test("finish's own diff is the review, and is not sent twice", async () => {
  await replace('one', 'two');
  const { acceptance, review_url } = await finish({ include_diff: false });
  expect(acceptance.reason_codes).toContain('review_missing');
  expect(review_url).toBeUndefined();

  const first = await finish();
  expect([first.changes.diff, first.review_evidence]).toEqual([expect.stringContaining('+two'), { reviewed: true }]);
  const reviewed = await finish();
  // No check covers the notes.
  expect(reviewed.acceptance.reason_codes).toEqual(['source_unproven']);
  expect(reviewed.review_url).toBe(`${server.url}/console/sessions/${work.opened.session_id}`);
  expect(reviewed.changes).toEqual({
    total: 1,
    additions: 1,
    deletions: 1,
    files: [expect.objectContaining({ path: 'notes.txt' })],
  });
});

test('text leaves out what the session was told, until a new chat picks it up', async () => {
  await replace('one', 'two');
  const isTold = async () => (await work.text('finish_coding_task')).includes('\nworkspace: ');
  expect([await isTold(), await isTold()]).toEqual([true, false]);
  expect(await work.text('finish_coding_task')).toMatch(/as_before=\[.*workspace[^]*state=needs_evidence/);
  expect((await finish()).workspace).toBeDefined();
  await work.text('read_session_handoff');
  expect([await isTold(), await isTold()]).toEqual([true, false]);
  commitAll(dir);
  expect(await isTold()).toBe(true);
});

test('an edit that is sent twice is told that it may be made already', async () => {
  await replace('one', 'two');
  expect((await replace('one', 'two')).error).toContain('at line 1, so the edit may be made already');
  expect((await replace('one', 'three')).error).not.toContain('already');
});

describe('what blocks', () => {
  test('a running job, until it is stopped', async () => {
    const { job_id } = await work.ok('run_job', { command: 'sleep 300' });
    const blocked = await finish();
    expect(blocked).toMatchObject({
      acceptance: { state: 'failed', reason_codes: ['closeout_blocked'] },
      task_outcome: { status: 'fail', blocking_reasons: ['blocking_active_jobs'] },
      jobs: { active: [{ job_id }] },
    });
    expect(blocked.review_url).toBeUndefined();
    expect(blocked.suggested_next_actions).toMatchObject([
      { tool: 'observe_jobs', arguments: { items: [{ job_id }], wait_secs: 60, wake_on: 'all_terminal' } },
    ]);
    await work.ok('stop_job', { job_id, confirm: true });
    await eventually(async () => expect(await blockers()).toBeUndefined());
  });

  test('a merge conflict', async () => {
    writeFiles(dir, { 'notes.txt': 'theirs\n' });
    const theirs = commitAll(dir);
    git(dir, 'reset', '--hard', first);
    writeFiles(dir, { 'notes.txt': 'ours\n' });
    commitAll(dir);
    expect(() => git(dir, 'merge', theirs)).toThrow();
    expect(await blockers()).toEqual(['workspace_conflicts']);
  });

  test('a secret that is staged, and not one that merely lies there', async () => {
    writeFiles(dir, { '.env': 'KEY=hunter2\n' });
    expect(await blockers()).toBeUndefined();
    git(dir, 'add', '.env');
    expect(await blockers()).toEqual(['sensitive_path_risk']);
    expect(await work.text('finish_coding_task')).not.toContain('hunter2');
  });

  test('a named assertion that failed, until it passes', async () => {
    await work.fails('run_shell', { command: 'exit 4', assertion_name: 'smoke' });
    expect(await blockers()).toEqual(['unexpected_tool_failures']);
    await work.ok('run_shell', { command: 'true', assertion_name: 'smoke' });
    expect(await blockers()).toBeUndefined();
  });

  test('a call that did not fail as it was expected to', async () => {
    await replace('absent', 'x', { expected_failure_kind: 'match_not_found' });
    expect(await blockers()).toBeUndefined();
    await work.ok('run_shell', { command: 'true', expected_failure: true });
    expect(await blockers()).toEqual(['expectation_mismatches']);
    // Only a rerun of the same command clears it, though that makes no claim and is not the latest job.
    await work.ok('run_shell', { command: 'echo other' });
    expect(await blockers()).toEqual(['expectation_mismatches']);
    for (const command of ['true', 'echo last']) await work.ok('run_shell', { command });
    const { task_outcome, jobs } = await finish();
    expect([task_outcome.blocking, jobs.total]).toEqual([false, 4]);
  });
});

describe('outputs', () => {
  const receipt = async (caller) => (await caller.ok('read_session_handoff')).handoff_brief.outputs;

  test('a missing one blocks, and is not created', async () => {
    expect(await finish({ outputs: ['result.csv'] })).toMatchObject({
      task_outputs: { missing_count: 1, verified_count: 0 },
      task_outcome: { status: 'fail', blocking_reasons: ['task_outputs_unverified'] },
    });
    expect(existsSync(join(dir, 'result.csv'))).toBe(false);
  });

  test('a secret and a path outside the project are not looked at', async () => {
    writeFiles(dir, { '.env': 'KEY=hunter2\n' });
    const { task_outputs } = await finish({ outputs: ['.env', '../elsewhere'] });
    expect(task_outputs.items).toEqual([
      { path: '.env', status: 'unavailable', reason: expect.stringMatching(/secrets policy/) },
      { path: '../elsewhere', status: 'unavailable', reason: expect.stringMatching(/holds "\.\."/) },
    ]);
  });

  test('a large one gets its size and hash, which hold only until it changes', async () => {
    const bytes = Buffer.alloc(10 * 2 ** 20 + 1, 7);
    writeFiles(dir, { 'out/big.bin': bytes });
    const sha256 = createHash('sha256').update(bytes).digest('hex');
    expect((await finish({ outputs: ['out/big.bin'] })).task_outputs.items).toMatchObject([
      { status: 'verified', file_bytes: bytes.length, sha256 },
    ]);
    expect((await work.ok('read_session_handoff')).acceptance.state).toBe('ready_for_review');
    writeFiles(dir, { 'out/big.bin': 'other' });
    expect((await work.ok('read_session_handoff')).acceptance.reason_codes).toEqual(['outputs_historical']);
  });

  test('the latest finish replaces the receipt of the session it names, not of the one that records it', async () => {
    const other = await server.caller.session(runner.project);
    await other.ok('finish_coding_task', { outputs: ['.gitignore'] });
    await finish({ outputs: ['notes.txt'], _wc: { record: other.opened.session_ref } });
    expect(await receipt(work)).toEqual([{ status: 'verified', path: 'notes.txt' }]);
    await finish();
    expect(await receipt(work)).toBeUndefined();
    expect(await receipt(other)).toEqual([{ status: 'verified', path: '.gitignore' }]);
  });
});
