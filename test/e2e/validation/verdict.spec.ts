import { beforeAll, beforeEach, expect, test } from '@jest/globals';
import { git, repository, writeFiles } from '../../support/folders.js';
import { connect, startServer } from '../../support/product.js';
import { finished, manifest } from './workbench.js';

const member = (name: string) => ({
  [`${name}/package.json`]: manifest({ test: 'node --test' }, { name }),
  [`${name}/two.js`]: 'module.exports = 2;\n',
  [`${name}/two.test.js`]: `require('node:test')('is two', () => require('assert').equal(require('./two.js'), 2));\n`,
});
const dir = repository({ ...member('a'), ...member('b') });
let server, runner, work;

beforeAll(async () => {
  server = await startServer();
  runner = await connect(server.url, dir);
});

beforeEach(async () => {
  git(dir, 'reset', '--hard');
  git(dir, 'clean', '-fd');
  work = await server.caller.session(runner.project);
});

async function finish() {
  await work.ok('show_changes', { include_diff: true });
  return work.ok('finish_coding_task', { include_diff: false });
}

const verdict = async () => (await finish()).acceptance;
const two = (expression: string) => writeFiles(dir, { 'a/two.js': `module.exports = ${expression};\n` });
const testA = (args = {}) => finished(work, { action: 'test', cwd: 'a', ...args });

test('only the whole test of the changed package makes it ready, and only for that source', async () => {
  two('1 + 1');
  await testA({ test: { filter: 'two' } });
  const open = await finish();
  expect(open.acceptance).toMatchObject({ state: 'needs_evidence', reason_codes: ['validation_not_run'] });

  const { job_id } = await finished(work, open.suggested_next_actions[0].arguments);
  expect(await verdict()).toMatchObject({ state: 'ready_for_review', evidence_refs: expect.arrayContaining([job_id]) });

  two('3');
  expect((await verdict()).reason_codes).toEqual(['validation_stale']);
  two('1 + 1');
  expect((await verdict()).state).toBe('ready_for_review');
});

test('rewriting the test script to pass is left to a person', async () => {
  two('3');
  writeFiles(dir, { 'a/package.json': manifest({ test: 'true' }) });
  expect((await testA()).success).toBe(true);
  const result = await finish();
  expect(result.acceptance).toMatchObject({ state: 'needs_evidence', reason_codes: ['checks_changed'] });
  expect(JSON.stringify(result)).toContain('in a/package.json');
});

test('deleting the tests proves nothing', async () => {
  git(dir, 'rm', 'a/two.test.js');
  await testA({ test: { require_tests: false } });
  expect((await verdict()).reason_codes).toEqual(['zero_tests']);
});

test('nothing is proven while the runner is away', async () => {
  two('1 + 1');
  expect((await finished(work, { action: 'test' })).tests_passed).toBe(2);
  expect((await verdict()).state).toBe('ready_for_review');
  await runner.stop();
  const { acceptance } = await work.ok('read_session_handoff');
  expect(acceptance).toMatchObject({
    state: 'needs_evidence',
    reason_codes: expect.arrayContaining(['source_unproven']),
  });
});
