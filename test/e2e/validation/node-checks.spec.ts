import { describe, expect, test } from '@jest/globals';
import { join } from 'node:path';
import { REPOSITORY, manifest, needing, workbench } from './workbench.js';

const OURS = join(REPOSITORY, 'node_modules');
const project = workbench();

describe('tsc', () => {
  const options = { types: [], lib: ['es5'], strict: true };
  const typed = (files: object, scripts = {}, compilerOptions = {}) =>
    project(
      {
        'package.json': manifest(scripts),
        'tsconfig.json': JSON.stringify({ compilerOptions: { ...options, ...compilerOptions } }),
        ...files,
      },
      OURS,
    );

  test('passes, and leaves no build info behind', async () => {
    const { validate } = typed({ 'a.ts': 'export const n = 1;\n' }, {}, { composite: true });
    expect(await validate('check')).toMatchObject({ success: true, command: 'tsc --noEmit' });
  });

  test('lists the first 20 errors in order, and counts them all', async () => {
    const lines = Array.from({ length: 25 }, (_, n) => `export const n${n}: number = '';`);
    const { validate, name } = typed({ 'z.ts': lines.join('\n'), 'né (1).ts': 'export const a: string = 1;' });
    const result = await validate('check');
    expect(result).toMatchObject({ error_kind: 'validation_failed', errors_count: 26, diagnostics_truncated: true });
    expect(result.diagnostics.map(({ line }) => line)).toEqual([1, ...Array.from({ length: 19 }, (_, n) => n + 1)]);
    expect(result.diagnostics[0]).toEqual({
      severity: 'error',
      path: `${name}/né (1).ts`,
      line: 1,
      column: 14,
      code: 'TS2322',
      message: "Type 'number' is not assignable to type 'string'.",
    });
  });

  test("reads a script's pretty output", async () => {
    const { validate, name } = typed({ 'a.ts': '\nconst = ;' }, { typecheck: 'tsc --noEmit --pretty' });
    const { command, diagnostics } = await validate('check');
    expect(command).toBe('npm run typecheck');
    expect(diagnostics[0]).toMatchObject({ path: `${name}/a.ts`, line: 2 });
  });

  test('follows a tsconfig that only refers to others', async () => {
    const { call } = typed({
      '.gitignore': '*.tsbuildinfo\n',
      'tsconfig.json': '{"files":[],"references":[{"path":"./tsconfig.app.json"}]}',
      'tsconfig.app.json': JSON.stringify({ compilerOptions: { ...options, noEmit: true } }),
      'a.ts': 'export const a: string = 1;',
    });
    expect(await call({ action: 'check' })).toMatchObject({ command: 'tsc --build', errors_count: 1 });
  });
});

describe('ESLint', () => {
  const linted = (code: string, scripts = {}) =>
    project(
      {
        'package.json': manifest(scripts),
        'eslint.config.js': `module.exports = [{ rules: { 'prefer-const': 'error', eqeqeq: 'warn' } }];`,
        'a.js': code,
      },
      OURS,
    );

  test('passes with warnings', async () => {
    expect(await linted('if (a == b) c();').validate('lint')).toMatchObject({
      success: true,
      warnings_count: 1,
      diagnostics: [{ severity: 'warning', code: 'eqeqeq' }],
    });
  });

  test('fails, and fixes nothing although the script asks it to', async () => {
    const { validate, name, caller } = linted('let a = 1; f(a);', { lint: 'eslint . --fix --cache -f stylish' });
    const result = await validate('lint');
    expect(result).toMatchObject({ errors_count: 1, diagnostics: [{ path: `${name}/a.js`, code: 'prefer-const' }] });
    expect(
      JSON.stringify(await caller.with({ project: undefined }).ok('read_job_log', { job_id: result.job_id })),
    ).toContain('prefer-const');
  });

  test('reports a file that does not parse', async () => {
    const { diagnostics } = await linted('const = ;').validate('lint');
    expect(diagnostics).toMatchObject([{ message: expect.stringContaining('Parsing error') }]);
  });
});

describe('Prettier', () => {
  // Prettier warns of this deprecated option in the form in which it lists files.
  const settings = '{ "jsxBracketSameLine": true }\n';
  const formatted = (code: string) =>
    project({ 'package.json': '{}\n', '.prettierrc': settings, 'a b.js': code }, OURS);

  test('passes, lists what it would change, and reports what does not parse', async () => {
    expect(await formatted('f(1);\n').validate('format_check')).toMatchObject({ success: true });
    const { validate, name } = formatted('f( 1 )');
    expect((await validate('format_check')).diagnostics).toEqual([
      { severity: 'error', path: `${name}/a b.js`, message: 'Not formatted' },
    ]);
    expect((await formatted('const = ;').validate('format_check')).diagnostics).toMatchObject([
      { line: 1, message: expect.stringContaining('SyntaxError') },
    ]);
  });
});

test('a manifest that cannot be read is named with its line, although another package has the check', async () => {
  const { validate, name } = project({
    'package.json': `\ufeff${manifest({ test: 'true' })}\r\n`,
    'inner/package.json': '{\r\n  "scripts": {},\r\n}',
  });
  expect(await validate('test')).toMatchObject({ success: true });
  expect(await validate('test', { cwd: `${name}/inner` })).toMatchObject({
    error_kind: 'check_unavailable',
    error: expect.stringContaining(`${name}/inner/package.json, line 2: A comma comes before "}". Correct that line`),
  });
});

function workspaceSuite(manager: string, rootFiles: Record<string, string>) {
  const member = (name: string, body: string) => ({
    [`packages/${name}/package.json`]: manifest({ test: 'node --test' }, { name: `@${manager}/${name}` }),
    [`packages/${name}/src/a.test.js`]: `require('node:test')('in ${name}', () => { ${body} });`,
  });

  test('runs the nearest member, a named one or all of them', async () => {
    const { validate, name } = project({
      ...rootFiles,
      ...member('good', ''),
      ...member('bad', 'throw 1'),
      'packages/untested/package.json': manifest({}, { name: 'untested' }),
      'examples/package.json': manifest({ test: 'exit 1' }),
    });
    expect(await validate('test', { cwd: `${name}/packages/good/src` })).toMatchObject({
      success: true,
      command: `${manager} run test`,
      tests_passed: 1,
    });
    expect(await validate('test', { scope: { packages: [`@${manager}/bad`] } })).toMatchObject({
      tests_passed: 0,
      tests_failed: 1,
    });
    expect((await validate('test', { scope: { all_packages: true } })).packages).toEqual([
      { check: `test ${name}/packages/bad (node)`, outcome: 'failed', tests_passed: 0, tests_failed: 1 },
      { check: `test ${name}/packages/good (node)`, outcome: 'passed', tests_passed: 1, tests_failed: 0 },
    ]);
    expect(await validate('test', { scope: { packages: ['--workspaces'] } })).toMatchObject({
      error_kind: 'not_found',
      error: expect.stringContaining(`@${manager}/good`),
    });
  });
}

const workspaces = { private: true, workspaces: ['packages/*'] };
describe('an npm workspace', () =>
  workspaceSuite('npm', { 'package.json': manifest({ test: 'npm test --workspaces --if-present' }, workspaces) }));
needing(['pnpm -v'], 'a pnpm workspace', () =>
  workspaceSuite('pnpm', {
    // A version that is not installed, which pnpm would otherwise download.
    'package.json': manifest({}, { packageManager: 'pnpm@10.0.0' }),
    'pnpm-workspace.yaml': "\ufeffpackages:\r\n  - './packages/*'\r\n",
  }),
);
needing(['yarn -v'], 'a yarn workspace', () =>
  workspaceSuite('yarn', { 'package.json': manifest({}, workspaces), 'yarn.lock': '' }),
);
