import { beforeAll, expect, test } from '@jest/globals';
import { eventually } from '../../support/eventually.js';
import { commitAll, repository, writeFiles } from '../../support/folders.js';
import { startRunner, startServer } from '../../support/product.js';
import { begun, finished } from './workbench.js';

const FILE = '.farhand/checks.toml';
const JUNIT = `\ufeff<?xml version="1.0"?>\r\n<testsuites><testsuite name="outer"><testsuite name="inner" tests="99">
  <testcase classname="Sums" name="adds"/>
  <testcase classname="Sums" name="1 &lt; 2 &#233;"><failure message="short">expected 42 &amp; got 41</failure></testcase>
  <testcase name="007"><error/></testcase>
  <testcase name="later"><skipped/></testcase>
</testsuite></testsuite></testsuites>`;

let open, strict;
const dir = repository({ 'sample.xml': JUNIT, '.gitignore': 'reports\n', 'sub/marker': '' });
const strictDir = repository({ [FILE]: '[checks.test]\r\ncommand = "true"\r\n' });

beforeAll(async () => {
  const server = await startServer();
  const first = await startRunner(server.url, { dir }, { max_concurrent_jobs: 1 });
  const second = await startRunner(
    server.url,
    { strictDir },
    { client_id: 'strict', policy: { allow_raw_shell: false } },
  );
  [open, strict] = [first, second].map(({ projects }) => server.caller.with({ project: projects[0] }));
});

function run(toml: string, args: object = { check: 'mine' }) {
  writeFiles(dir, { [FILE]: toml });
  return finished(open, args);
}

test('a declared check runs in its folder, and one named after an action takes its place', async () => {
  expect(await run('\ufeff[checks.mine]\r\n\r\ncommand = "test -f marker"\r\ncwd = "sub"\r\n')).toMatchObject({
    success: true,
  });
  expect(
    await run('[checks.test]\ncommand = ["sh", "-c", "echo $0; exit 3", "$(as text)"]', { action: 'test' }),
  ).toMatchObject({
    error_kind: 'validation_failed',
    exit_code: 3,
    test_counts: 'unknown',
    first_failure: '$(as text)',
  });
});

test('JUnit XML gives counts and names, and outweighs an exit code of 0', async () => {
  expect(await run(`[checks.mine]\ncommand = 'cp sample.xml "$FARHAND_JUNIT"'`)).toMatchObject({
    error_kind: 'validation_failed',
    tests_passed: 1,
    tests_failed: 2,
    tests_skipped: 1,
    failed_test_details: [
      { name: 'Sums > 1 < 2 é', kind: 'assertion' },
      { name: '007', kind: 'panic' },
    ],
    first_failure: 'expected 42 & got 41',
  });
});

test('a folder of reports counts only as far as this run wrote it', async () => {
  const check = (command: string) => run(`[checks.mine]\njunit = "reports"\ncommand = "${command}"`);
  const both = await check(
    "mkdir reports; cp sample.xml reports/a.xml; cp sample.xml reports/b.xml; echo '<coverage/>' > reports/c.xml",
  );
  expect(both.tests_run_count).toBe(6);
  expect((await check('touch -t 200001010000 reports/*; cp sample.xml reports/b.xml')).tests_run_count).toBe(3);
  expect(await check('touch -t 200001010000 reports/*')).toMatchObject({
    error_kind: 'validation_failed',
    raw: expect.stringContaining('no JUnit XML'),
  });
  expect(await check('head -c 150 sample.xml > reports/a.xml')).toMatchObject({
    error_kind: 'validation_failed',
    raw: expect.stringContaining('could not be read'),
  });
  expect(await check('cp sample.xml reports/a.xml; head -c 150 sample.xml > reports/b.xml')).toMatchObject({
    error_kind: 'validation_failed',
  });
});

test('a flood of output with no line break still ends in a short result', async () => {
  const result = await run(
    `[checks.mine]\ncommand = "head -c 30000000 /dev/zero | tr '\\\\0' x; echo; echo last words; exit 1"`,
  );
  expect(result.first_failure).toContain('last words');
  expect(result.raw.length).toBeLessThan(4000);
});

test('a check that changes the source says so', async () => {
  expect(await run('[checks.mine]\ncommand = "echo more >> sub/marker"')).toMatchObject({
    success: true,
    source_unproven: true,
  });
});

test('a check whose command changed while it was queued proves nothing', async () => {
  writeFiles(dir, { [FILE]: '[checks.slow]\ncommand = "sleep 300"\n[checks.mine]\ncommand = "true"' });
  const impatient = open.withHeaders({ 'x-webcodex-mcp-budget-secs': '6' });
  const busy = await begun(open, { check: 'slow' });
  const { job_id, answer } = await begun(open, { check: 'mine' }, 'queued');
  await eventually(async () =>
    expect((await impatient.ok('project_validate', { job_id })).waits_for).toContain('1 running checks'),
  );
  writeFiles(dir, { [FILE]: '[checks.mine]\ncommand = "false"' });
  await open.ok('stop_job', { job_id: busy.job_id, confirm: true });
  await Promise.all([busy.answer, answer]);
  expect(await finished(open, { job_id })).toMatchObject({
    error_kind: 'check_interrupted',
    note: `${FILE} changed before it started.`,
  });
});

test('a check that hangs is ended, and shows how far it got', async () => {
  expect(await run('[checks.mine]\ncommand = "echo waiting; sleep 600"\ntimeout_secs = 5')).toMatchObject({
    error_kind: 'timeout',
    execution_state: 'timed_out',
    first_failure: 'waiting',
  });
});

test.each([
  ['[checks.mine]\r\ncommand = "true\r\n', 'line 2'],
  ['[checks.a]\ncommand = "true"\n\n[checks.mine]\ncommand = 3', 'line 5: checks.mine.command'],
  ['[checks.mine]\ncommand = "true"\ntimeout = 3', 'line 3: checks.mine: Unrecognized key'],
  ['\n\n[checks.mine]\ncwd = "."', 'line 3: checks.mine.command'],
  ['# which\nrequired = ["tests"]', 'line 2: required: "tests" is neither'],
])('a faulty file is refused with its line (%#)', async (toml, problem) => {
  expect(await run(toml)).toMatchObject({ error_kind: 'invalid_checks_file', error: expect.stringContaining(problem) });
});

test.each([
  [{ check: 'other' }, 'check_unavailable', 'Choose from: mine'],
  [{ check: 'mine' }, 'invalid_path', '".."'],
  [{ check: 'mine', test: { filter: 'a' } }, 'check_unavailable', 'as it is written'],
  [{ action: 'test' }, 'check_unavailable', '`[checks.test]` and `command = '],
  [{ action: 'test', cwd: 'absent' }, 'not_found', 'absent'],
  [{ action: 'test', test: { filter: 'a\nb' } }, 'invalid_arguments', 'one line'],
  [{ action: 'lint', test: { filter: 'a' } }, 'invalid_arguments', 'does not go with'],
  [{ job_id: 'wc_job_none' }, 'job_not_found', 'wc_job_none'],
])('%j is refused before anything runs', async (args, error_kind, text) => {
  const result = await run('[checks.mine]\ncommand = "true"\ncwd = "../elsewhere"', args);
  expect(result).toMatchObject({ error_kind, error: expect.stringContaining(text), state_changed: false });
});

test('a program that is not installed is named', async () => {
  expect(await run('[checks.mine]\ncommand = ["absent-program"]')).toMatchObject({
    error_kind: 'toolchain_missing',
    error: expect.stringContaining("absent-program is not on the runner's PATH"),
  });
});

test('without a raw shell, a declared check runs only as it was committed', async () => {
  expect(await finished(strict, { action: 'test' })).toMatchObject({ success: true });
  writeFiles(strictDir, { [FILE]: '[checks.test]\ncommand = "echo mine"\n' });
  expect(await finished(strict, { action: 'test' })).toMatchObject({ error_kind: 'permission_denied' });
  commitAll(strictDir);
  expect(await finished(strict, { action: 'test' })).toMatchObject({ success: true, command: 'echo mine' });
});
