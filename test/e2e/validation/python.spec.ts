import { expect, test } from '@jest/globals';
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { PATH, needing, workbench } from './workbench.js';

needing(['python3 -m pytest --version', 'ruff --version', 'mypy --version'], 'Python', () => {
  const project = workbench();
  const python = (files: object) =>
    project({ 'pyproject.toml': '[project]\nname = "calc"\nversion = "1"\n', ...files });

  test('pytest counts passing tests, and filters by plain text or by file', async () => {
    const { validate, name } = python({
      'calc.py': 'def add(a, b):\n    return a + b\n',
      'tests/test_a.py': [
        'import pytest, calc',
        '@pytest.mark.parametrize("n", [1, 2])',
        'def test_adds(n): assert calc.add(n, 0) == n',
        '@pytest.mark.skip',
        'def test_later(): pass',
      ].join('\n'),
      'tests/test_b.py': 'def test_other(): pass\n',
    });
    expect(await validate('test')).toMatchObject({ success: true, tests_passed: 3, tests_failed: 0, tests_skipped: 1 });
    expect(await validate('test', { test: { filter: 'adds[2]' } })).toMatchObject({ tests_run_count: 1 });
    expect(await validate('test', { test: { files: [`${name}/tests/test_b.py`] } })).toMatchObject({
      tests_run_count: 1,
    });
    expect(await validate('test', { test: { filter: '--version' } })).toMatchObject({ error_kind: 'tests_missing' });
    expect(await validate('test', { test: { filter: 'not adds' } })).toMatchObject({ error_kind: 'check_unavailable' });
  });

  test('pytest names failing tests by kind and place', async () => {
    const { validate, name } = python({
      'test_a.py': 'class TestSums:\n    def test_adds(self): assert 41 < 40\ndef test_crashes(): {}["é"]\n',
    });
    const result = await validate('test');
    expect(result.failed_test_details).toEqual([
      { name: 'TestSums::test_adds', kind: 'assertion', path: `${name}/test_a.py`, line: 2 },
      { name: 'test_crashes', kind: 'panic', path: `${name}/test_a.py`, line: 3 },
    ]);
    expect(result.first_failure).toContain('assert 41 < 40');
  });

  test('pytest shows the last of chained exceptions, which is the one that failed the test', async () => {
    const body = 'def test_a():\n    try: {}["key"]\n    except KeyError: int("port")\n';
    const { first_failure } = await python({ 'test_a.py': body }).validate('test');
    expect(first_failure).toMatch(/^E +ValueError/m);
    expect(first_failure).not.toMatch(/^E +KeyError/m);
  });

  test('pytest reports a module that does not compile as an error', async () => {
    const { validate, name } = python({ 'calc.py': '\ndef add(:\n', 'test_a.py': 'import calc\n' });
    expect(await validate('test')).toMatchObject({
      error_kind: 'validation_failed',
      tests_run_count: 0,
      diagnostics: [{ path: `${name}/calc.py`, line: 2, message: expect.stringContaining('SyntaxError') }],
    });
  });

  test('pytest does not pass when a test ends it with exit code 0', async () => {
    const body = 'import os\ndef test_fails(): assert False\ndef test_quits(): os._exit(0)\n';
    expect(await python({ 'test_a.py': body }).validate('test')).toMatchObject({
      error_kind: 'validation_failed',
      diagnostics: [{ message: expect.stringContaining('pytest ended before') }],
    });
  });

  test('pytest with no tests proves nothing', async () => {
    expect(await python({ 'calc.py': '' }).validate('test')).toMatchObject({
      error_kind: 'tests_missing',
      zero_tests_run: true,
    });
  });

  test("the project's virtual environment is used, and said to lack pytest", async () => {
    const { validate, dir } = python({ '.gitignore': '.venv\n', 'test_a.py': 'def test_a(): pass\n' });
    execFileSync('python3', ['-m', 'venv', '--without-pip', join(dir, '.venv')], { env: { PATH } });
    expect(await validate('test')).toMatchObject({
      error_kind: 'toolchain_missing',
      error: expect.stringContaining('.venv/bin/python3: No module named pytest'),
    });
  });

  test('ruff lints and checks the format, and fixes nothing', async () => {
    const ruff = (code: string) => python({ 'ruff.toml': 'fix = true\n[lint]\nselect = ["F"]\n', 'a.py': code });
    const clean = ruff('x = 1\n');
    expect(await clean.validate('lint')).toMatchObject({ success: true, command: 'ruff check' });
    expect(await clean.validate('format_check')).toMatchObject({ success: true });
    const { validate, name } = ruff('import  os\n');
    expect((await validate('lint')).diagnostics).toMatchObject([
      { path: `${name}/a.py`, line: 1, column: 9, code: 'F401' },
    ]);
    expect(await validate('format_check')).toMatchObject({ success: false, diagnostics: [{ path: `${name}/a.py` }] });
    expect((await ruff('def (:\n').validate('lint')).diagnostics[0]).toMatchObject({ severity: 'error', line: 1 });
  });

  test('mypy passes, finds type errors, and reports what does not parse', async () => {
    expect(await python({ 'a.py': 'x: int = 1\n' }).validate('check')).toMatchObject({
      success: true,
      command: 'mypy .',
    });
    const { validate, name } = python({
      'mypy.ini': '[mypy]\nfiles = a.py\n',
      'a.py': 'x: int = ""\n',
      'b.py': 'y: int = ""\n',
    });
    expect((await validate('check')).diagnostics).toMatchObject([
      { path: `${name}/a.py`, line: 1, column: 10, code: 'assignment' },
    ]);
    expect((await python({ 'a.py': 'def (:\n' }).validate('check')).diagnostics).toMatchObject([
      { line: 1, code: 'syntax' },
    ]);
  });
});
