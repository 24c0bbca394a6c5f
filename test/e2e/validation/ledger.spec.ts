import { beforeAll, expect, test } from '@jest/globals';
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { stored } from '../../support/database.js';
import { eventually } from '../../support/eventually.js';
import { repository, writeFiles } from '../../support/folders.js';
import { connect, startServer } from '../../support/product.js';
import { begun, finished, manifest } from './workbench.js';

const dir = repository({
  'package.json': manifest({ test: 'node --test' }),
  '.gitignore': '*.flag\n',
  'answer.js': 'module.exports = 42;',
  'a.test.js': `const test = require('node:test'), fs = require('fs');
    test('answers', () => require('assert').strictEqual(require('./answer.js'), 42));
    test('waits', async () => { while (fs.existsSync('hold.flag')) await new Promise((go) => setTimeout(go, 50)); });`,
  '0.test.js': `process.on('exit', () => require('fs').writeFileSync('ran.flag', ''));`,
});
let server, runner;

beforeAll(async () => {
  server = await startServer();
  runner = await connect(server.url, dir);
});

const summary = async (work, args = {}) => (await work.ok('validation_summary', args)).validation;

test('the summary follows failures to their resolution, and the server keeps no assertion value', async () => {
  const work = await server.caller.session(runner.project);
  expect(await summary(work)).toEqual({ status: 'not_run', events: [] });

  writeFiles(dir, { 'answer.js': 'module.exports = "private" + "-value";' });
  expect((await finished(work, { action: 'test' })).first_failure).toContain('private-value');
  await finished(work, { action: 'test', test: { filter: 'waits' } });
  const seen = await summary(work);
  expect(seen.events[1].diagnostics).toMatchObject({
    available: true,
    failed_test_details: [{ name: 'answers', failure_kind: 'assertion', file: 'a.test.js', line: 2 }],
    failed_test_details_truncated: false,
    diagnostics: [],
    diagnostics_truncated: false,
  });
  expect(JSON.stringify(seen)).not.toContain('private-value');
  expect(seen).toMatchObject({
    status: 'mixed',
    latest_status: 'passed',
    unresolved_failures: 1,
    events: [
      { check: 'test (node)', narrowed_to: 'waits', status: 'passed' },
      { command: 'npm run test', status: 'failed', resolved: false, failed_tests: 'answers', tests_failed: 1 },
    ],
  });

  writeFiles(dir, { 'answer.js': 'module.exports = 42;' });
  await finished(work, { action: 'test' });
  expect((await work.ok('read_validation_summary', { limit: 1 })).validation).toMatchObject({
    status: 'mixed',
    historical_failures: 1,
    resolved_failures: 1,
    events: [{ status: 'passed', tests_passed: 2, source: expect.stringMatching(/^[0-9a-f]{10}$/) }],
    events_omitted: 2,
  });
  const counts = [0, -1, 1000].map(async (limit) => (await summary(work, { limit })).events.length);
  expect(await Promise.all(counts)).toEqual([1, 1, 3]);
  const bytes = await stored(server);
  expect(bytes).toContain('npm run test');
  expect(bytes).not.toContain('private-value');
});

test('a command labelled as validation is evidence under its own name', async () => {
  const work = await server.caller.session(runner.project);
  const run = async (command: string, args = {}) => {
    await work.call('run_shell', { command, purpose: 'validation', ...args });
    return eventually(async () => {
      const seen = await summary(work);
      expect(seen.latest_status).not.toBe('running');
      return seen;
    });
  };
  await work.call('run_shell', { command: 'exit 9' });
  expect(await run('exit 1', { expected_failure: true })).toMatchObject({
    status: 'unknown',
    latest_status: 'failed_as_expected',
  });
  expect((await run('exit 2', { assertion_name: 'sums' })).status).toBe('failed');
  expect((await run('true')).status).toBe('mixed');
  const { events, ...totals } = await run('exit 0', { assertion_name: 'sums' });
  expect(totals).toEqual({ status: 'mixed', latest_status: 'passed', historical_failures: 1, resolved_failures: 1 });
  expect(events.map(({ command, check }) => check ?? command)).toEqual(['exit 0', 'true', 'exit 2', 'exit 1']);
});

test('a long check hands off, and is recorded unwatched across a restart of both processes', async () => {
  const work = await server.caller.session(runner.project);
  writeFiles(dir, { 'hold.flag': '' });
  rmSync(join(dir, 'ran.flag'));
  const pending = await work.ok('project_validate', { action: 'test' });
  expect(pending.execution_state).toBe('pending');
  expect((await summary(work)).latest_status).toBe('running');

  await eventually(() => expect(existsSync(join(dir, 'ran.flag'))).toBe(true));
  await Promise.all([server.kill(), runner.kill()]);
  await server.start();
  await runner.start();
  rmSync(join(dir, 'hold.flag'));
  const recorded = {
    status: 'passed',
    events: [{ job_id: pending.job_id, tests_passed: 2, source: expect.stringMatching(/^[0-9a-f]+$/) }],
  };
  await eventually(async () => expect(await summary(work)).toMatchObject(recorded));
  expect(await finished(work, pending.continuation.arguments)).toMatchObject({ success: true, tests_passed: 2 });

  await runner.stop();
  expect(await summary(work)).toMatchObject(recorded);
  expect((await summary(work)).events[0].diagnostics).toMatchObject({
    available: false,
    reason: expect.stringContaining('offline'),
  });
  await runner.start();
});

test('a stopped check is neither a pass nor a failure', async () => {
  const work = await server.caller.session(runner.project);
  writeFiles(dir, { 'hold.flag': '' });
  const { job_id, answer } = await begun(work, { action: 'test' });
  await work.ok('stop_job', { job_id, confirm: true });
  await answer;
  expect(await finished(work, { job_id })).toMatchObject({ error_kind: 'check_interrupted' });
  expect(await summary(work)).toMatchObject({ status: 'unknown', latest_status: 'interrupted' });
  rmSync(join(dir, 'hold.flag'));
});

test('a repeated call runs the check once', async () => {
  const work = await server.caller.session(runner.project);
  const args = { action: 'test', idempotency_key: 'once' };
  expect((await finished(work, args)).job_id).toBe((await finished(work, args)).job_id);
  expect((await summary(work)).events).toHaveLength(1);
});

test('project_validate keeps to its share of tools/list', async () => {
  const { tools } = (await server.caller.rpc('tools/list')).body.result;
  expect(JSON.stringify(tools.find(({ name }) => name === 'project_validate')).length).toBeLessThanOrEqual(950);
});
