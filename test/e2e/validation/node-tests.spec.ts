import { describe, expect, test } from '@jest/globals';
import { readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { repository } from '../../support/folders.js';
import { share } from '../../support/product.js';
import { REPOSITORY, TOOLCHAINS, finished, manifest, needing, workbench } from './workbench.js';

const OURS = join(REPOSITORY, 'node_modules');
const EXTRAS = join(TOOLCHAINS, 'npm', 'node_modules');
const project = workbench();

/** The same four projects for each runner, which differ only in how a test file begins. */
function runnerSuite(script: string, header: string, nodeModules?: string, type = 'commonjs') {
  const withTests = (files: Record<string, string>) => {
    const tests = Object.entries(files).map(([name, body]) => [name, `${header}\n${body}\n`]);
    return project({ 'package.json': manifest({ test: script }, { type }), ...Object.fromEntries(tests) }, nodeModules);
  };
  const passing = {
    'a.test.js': `describe('sums', () => { test('adds (a+b)', () => {}); test('adds aab', () => {}); test.skip('later', () => {}); });`,
    'b.test.js': `test('--version $(touch x)', () => {});`,
  };

  test('counts passing tests, and filters by plain text or by file', async () => {
    const { validate, name } = withTests(passing);
    expect(await validate('test')).toMatchObject({
      success: true,
      exit_code: 0,
      command: 'npm run test',
      tests_run_count: 3,
      tests_passed: 3,
      tests_failed: 0,
      tests_skipped: 1,
    });
    expect(await validate('test', { test: { filter: '(a+b)' } })).toMatchObject({ success: true, tests_passed: 1 });
    const oneFile = { files: [`${name}/b.test.js`], filter: '--version $(touch x)' };
    const { tests_passed, tests_skipped } = await validate('test', { test: oneFile });
    expect([tests_passed, tests_skipped]).toEqual([1, undefined]);
    expect(await validate('test', { test: { filter: 'no such name' } })).toMatchObject({
      error_kind: 'tests_missing',
      zero_tests_run: true,
    });
  });

  test('names failing tests by kind and place, and shows the first', async () => {
    const { validate, name } = withTests({
      'a.test.js': [
        `describe('sums', () => { test('adds', () => same(41, 42)); });`,
        `test('crashes', () => { null.x; });`,
        `test('works', () => {});`,
      ].join('\n'),
    });
    const result = await validate('test');
    expect(result).toMatchObject({ error_kind: 'validation_failed', passed: false, tests_passed: 1, tests_failed: 2 });
    expect(result.failed_test_details).toEqual([
      { name: 'sums > adds', kind: 'assertion', path: `${name}/a.test.js`, line: expect.any(Number) },
      { name: 'crashes', kind: 'panic', path: `${name}/a.test.js`, line: 3 },
    ]);
    expect(result.first_failure).toMatch(/41[^]*42|42[^]*41/);
    expect(result.first_failure).not.toMatch(/node_modules|node:internal/);
    expect(result.diagnostics).toBeUndefined();
  });

  test('reports a file that does not parse as an error, not as a test', async () => {
    const { validate, name } = withTests({
      'a.test.js': `test('x', () => { const = ; });`,
      'b.test.js': passing['b.test.js'],
    });
    expect(await validate('test')).toMatchObject({
      error_kind: 'validation_failed',
      tests_passed: 1,
      tests_failed: 0,
      errors_count: 1,
      diagnostics: [{ path: `${name}/a.test.js`, message: expect.stringMatching(/syntax|Unexpected|parse/i) }],
    });
  });

  test('takes no tests for a gap in the evidence', async () => {
    const { validate } = withTests({});
    expect(await validate('test')).toMatchObject({
      error_kind: 'tests_missing',
      tests_run_count: 0,
      zero_tests_run: true,
    });
  });
}

const NODE_HEADER = `const { describe, test } = require('node:test'), same = require('node:assert').strictEqual;`;
const SAME = 'const same = (a, b) => expect(a).toBe(b);';

describe('node --test', () => runnerSuite('node --test', NODE_HEADER));
for (const version of [22, 24]) {
  const node = join(TOOLCHAINS, `node-${version}`, 'bin', 'node');
  needing([`"${node}" -v`], `node --test on Node ${version}`, () => runnerSuite(`"${node}" --test`, NODE_HEADER));
}
describe('Jest', () => runnerSuite('jest --coverage', SAME, OURS));
needing([`test -x "${EXTRAS}/.bin/vitest"`], 'Vitest', () =>
  runnerSuite('vitest', `import { describe, expect, test } from 'vitest'; ${SAME}`, EXTRAS, 'module'),
);

describe("a project's own script", () => {
  const one = `require('node:test')('one', () => {});`;

  test('runs with its pretest and its Node options, as this repository has them', async () => {
    const { test: script } = JSON.parse(readFileSync(join(REPOSITORY, 'package.json'), 'utf8')).scripts;
    const files = {
      'package.json': manifest({ pretest: 'echo "export default 7" > built.js', test: script }, { type: 'module' }),
      '.gitignore': 'built.js\n',
      'a.test.js': `import built from './built.js'; test('is built', () => expect(built).toBe(7));`,
    };
    expect(await project(files, OURS).validate('test')).toMatchObject({ success: true, tests_run_count: 1 });
  });

  test('is counted through nested scripts, whatever reporter it picks', async () => {
    const scripts = {
      test: 'npm run unit && npm run e2e && echo done',
      unit: 'jest unit --json --outputFile=out.json',
      e2e: 'node --test --test-reporter dot e2e.js',
    };
    const files = { 'package.json': manifest(scripts), 'unit.test.js': `test('a', () => {});`, 'e2e.js': one };
    expect(await project(files, OURS).validate('test')).toMatchObject({ success: true, tests_passed: 2 });
  });

  test('cannot hide a failure by swallowing the exit code', async () => {
    const files = {
      'package.json': manifest({ test: 'node --test || true' }),
      'a.test.js': one.replace('{}', '{ throw 1 }'),
    };
    expect(await project(files).validate('test')).toMatchObject({ success: false, tests_failed: 1 });
  });

  test('does not pass when a test ends Jest with exit code 0', async () => {
    const files = {
      'package.json': manifest({ pretest: 'jest --version', test: 'jest' }),
      'a.test.js': `test('fails', () => expect(1).toBe(2)); test('quits', () => process.exit(0));`,
    };
    expect(await project(files, OURS).validate('test')).toMatchObject({
      error_kind: 'validation_failed',
      errors_count: 1,
      diagnostics: [{ path: expect.stringContaining('a.test.js'), code: 'early_exit' }],
    });
  });

  test('does not count a file without tests, or the runs that a test starts itself', async () => {
    const files = {
      'package.json': manifest({ test: 'node --test' }),
      'empty.test.js': '',
      'inner.js': one,
      'outer.test.js': `require('node:test')('outer', () => { require('child_process').execSync('node --test inner.js', { env: { ...process.env, NODE_TEST_CONTEXT: undefined } }); });`,
    };
    const { validate } = project(files);
    expect(await validate('test')).toMatchObject({ success: true, tests_run_count: 1 });
    expect(await validate('test', { test: { min_tests: 2 } })).toMatchObject({
      error_kind: 'tests_missing',
      tests_passed: 1,
    });
    expect(await validate('test', { test: { filter: 'nothing', require_tests: false } })).toMatchObject({
      success: true,
      zero_tests_run: true,
    });
  });

  test("gives the compiler's errors when the build before the tests fails", async () => {
    const files = {
      'package.json': manifest({ pretest: 'tsc --noEmit', test: 'node --test' }),
      'tsconfig.json': '{"compilerOptions":{"types":[],"lib":["es5"]}}',
      'a.ts': 'export const n: number = "one";\n',
    };
    expect(await project(files, OURS).validate('test')).toMatchObject({
      error_kind: 'validation_failed',
      diagnostics: [{ code: 'TS2322', line: 1 }],
    });
  });

  test('names a runner that is not installed', async () => {
    const result = await project({ 'package.json': manifest({ test: 'absent-runner --ci' }) }).validate('test');
    expect(result).toMatchObject({ error_kind: 'toolchain_missing', error: expect.stringContaining('absent-runner') });
  });

  test('is asked for when there is none', async () => {
    const placeholder = 'echo "Error: no test specified" && exit 1';
    const result = await project({ 'package.json': manifest({ test: placeholder }) }).validate('test');
    expect(result).toMatchObject({ error_kind: 'check_unavailable', error: expect.stringContaining('"test" script') });
  });

  test('lists at most 20 failures, and masks credentials in the excerpt', async () => {
    const body = `for (let n = 0; n < 30; n++) require('node:test')('case ' + n, () => { throw new Error('password=hunter2'); });`;
    const result = await project({ 'package.json': manifest({ test: 'node --test' }), 'a.test.js': body }).validate(
      'test',
    );
    expect(result).toMatchObject({ tests_failed: 30, failed_test_details_truncated: true });
    expect(result.failed_test_details).toHaveLength(20);
    expect(result.first_failure).toContain('password=[redacted]');
  });
});

describe('a runner that Farhand does not know', () => {
  test('is judged by its exit code, and no counts are invented', async () => {
    const plain = (body: string) =>
      project({ 'package.json': manifest({ test: 'node test/a.js' }), 'test/a.js': body });
    const { validate } = plain('');
    const passed = await validate('test', { test: { filter: 'adds' } });
    expect(passed).toMatchObject({
      success: true,
      test_counts: 'unknown',
      note: expect.stringContaining('unfiltered'),
    });
    expect(passed.tests_passed).toBeUndefined();
    expect(await validate('test', { test: { min_tests: 1 } })).toMatchObject({ error_kind: 'tests_missing' });
    expect(await plain('throw new Error("broken sum")').validate('test')).toMatchObject({
      error_kind: 'validation_failed',
      test_counts: 'unknown',
      first_failure: expect.stringContaining('broken sum'),
    });
  });

  test('shows the first failure in TAP, however much passes after it', async () => {
    const tap = `not ok 1 later # TODO\nnot ok 2 adds\n  expected: 3\n${'ok 3 fine\n'.repeat(40)}# fail 1\n`;
    const { validate } = project({ 'package.json': manifest({ test: 'cat out.tap; exit 1' }), 'out.tap': tap });
    expect((await validate('test')).first_failure).toBe('not ok 2 adds\n  expected: 3\n# fail 1');
  });
});

needing([`test -d ${EXTRAS}/vitest`], 'Vite, among linked packages that are read-only', () => {
  test('can bundle its configuration', async () => {
    const files = {
      'vitest.config.js': 'export default { test: { globals: true } };',
      'a.test.js': "test('runs', () => {});",
    };
    const dir = repository({ 'package.json': manifest({ test: 'vitest' }, { type: 'module' }), ...files });
    symlinkSync(EXTRAS, join(dir, 'node_modules'));
    expect(await finished((await share(dir)).inProject, { action: 'test' })).toMatchObject({
      success: true,
      tests_passed: 1,
    });
  });
});
