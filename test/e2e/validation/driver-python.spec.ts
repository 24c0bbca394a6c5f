import { expect, test } from '@jest/globals';
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { folder, writeFiles } from '../../support/folders.js';
import { drive, writeKeepingTimes } from './driven.js';
import { PATH, needing } from './workbench.js';

const MANIFEST = '[project]\nname = "calc"\nversion = "1"\n';
const python = (files: object) => folder({ 'pyproject.toml': MANIFEST, ...files });
const run = (cwd: string, program: string, ...args: string[]) =>
  execFileSync(program, args, { cwd, env: { PATH, UV_CACHE_DIR: folder() }, stdio: 'pipe' });
const CASES = `import unittest, calc
class Sums(unittest.TestCase):
    def test_adds(self): self.assertEqual(calc.add(2, 3), 5)
    def test_zero(self):
        for n in (0, 0):
            with self.subTest(n): self.assertEqual(calc.add(n, 0), 0)
    @unittest.expectedFailure
    def test_known(self): self.fail()
    @unittest.skip("later")
    def test_later(self): pass
`;
const CALC = 'def add(a, b):\n    return a + b\n';
const NAMED = {
  'tests/test_a.py Sums::test_adds': 'passed',
  'tests/test_a.py Sums::test_zero': 'passed',
  'tests/test_a.py Sums::test_known': 'skipped',
  'tests/test_a.py Sums::test_later': 'skipped',
};

needing(['python3 -m pytest --version', 'mypy --version'], 'the driver on Python', () => {
  test.each(['pytest', 'unittest'])('%s names each test, and signs a failure by what it says', async (tool) => {
    const root = python({ 'calc.py': CALC, 'tests/test_a.py': CASES });
    if (tool === 'unittest') run(root, 'python3', '-m', 'venv', '--without-pip', '.venv');
    const passing = await drive(root);
    expect(passing).toMatchObject({ outcome: 'passed', command: `python3 -m ${tool}` });
    expect(passing.named).toEqual(NAMED);
    expect([passing.details.partial, passing.details.isolated]).toEqual([undefined, undefined]);

    const after = (files: Record<string, string>) => (writeFiles(root, files), drive(root));
    const failing = await after({ 'calc.py': CALC.replace('+', '-') });
    expect(failing.named).toEqual({ ...NAMED, 'tests/test_a.py Sums::test_adds': 'failed' });
    expect(failing.failedTests).toEqual([
      { name: 'Sums::test_adds', kind: 'assertion', path: 'tests/test_a.py', line: 3 },
    ]);
    expect((await after({ 'tests/test_a.py': `\n\n${CASES}` })).signatures).toEqual(failing.signatures);
    expect((await after({ 'calc.py': CALC.replace('+', '*') })).signatures).not.toEqual(failing.signatures);

    const ended = await after({ 'tests/test_a.py': CASES.replace('self.fail()', '__import__("os")._exit(0)') });
    expect(ended).toMatchObject({ outcome: 'failed', details: { partial: true } });
    expect(ended.diagnostics).toMatchObject([
      { path: 'tests/test_a.py', message: expect.stringContaining('test_known') },
    ]);
  });

  test('unittest filters, and reports what does not load or set up', async () => {
    const unprepared =
      'import unittest\nclass A(unittest.TestCase):\n    @classmethod\n    def setUpClass(cls): 1 / 0\n    def test_adds(self): pass\n';
    const root = python({
      'calc.py': CALC,
      'tests/test_a.py': CASES,
      'test_b.py': '\ndef (:\n',
      'test_c.py': unprepared,
    });
    run(root, 'python3', '-m', 'venv', '--without-pip', '.venv');
    const { named, diagnostics } = await drive(root, { filter: 'adds' });
    expect(named).toEqual({ 'tests/test_a.py Sums::test_adds': 'passed', 'test_c.py A::test_adds': 'skipped' });
    expect(diagnostics).toMatchObject([
      { message: expect.stringContaining('ZeroDivisionError') },
      { path: 'test_b.py', line: 2 },
    ]);
  });

  test('no setting stops pytest early or hides a test', async () => {
    const root = python({
      'pytest.ini': '[pytest]\naddopts = -x --stepwise --junitxml=report.xml\n',
      'test_a.py': 'import absent\n',
      'test_b.py':
        'import pytest\ndef test_a(): assert 0\ndef test_b(): assert 0\n@pytest.mark.xfail\ndef test_c(): pass\n',
    });
    const result = await drive(root, { env: { PYTEST_ADDOPTS: '-k test_c' } });
    expect(result).toMatchObject({ tests: { passed: 0, failed: 2, skipped: 1 }, diagnostics: [{ path: 'test_a.py' }] });
    expect(result.details.partial).toBeUndefined();
    expect(existsSync(join(root, 'report.xml'))).toBe(false);
  });

  test('pytest.exit with a code of 0 is a failure', async () => {
    const body = 'import pytest\ndef test_a(): pass\ndef test_quits(): pytest.exit("done", returncode=0)\n';
    expect(await drive(python({ 'test_a.py': body }))).toMatchObject({
      outcome: 'failed',
      diagnostics: [{ path: 'test_a.py', message: expect.stringContaining('test_quits') }],
    });
  });

  test('settings above the project put the run in doubt', async () => {
    const above = folder({ 'pytest.ini': '[pytest]\naddopts = -k good\n', 'p/test_a.py': 'def test_good(): pass\n' });
    expect((await drive(join(above, 'p'))).details.doubt).toContain('../pytest.ini');
  });

  test("neither old bytecode nor mypy's cache answers", async () => {
    const root = python({ 'calc.py': CALC, 'test_a.py': CASES, 'lib/pyvenv.cfg': '', 'lib/__pycache__/a.pyc': '' });
    writeFiles(root, { 'typed.py': 'n: int = 10\n', 'mypy.ini': '[mypy]\nfiles = typed.py\n' });
    // Older than the run, as a file from a backup is.
    run(root, 'touch', '-t', '202001010000', 'calc.py', 'typed.py');
    run(root, 'python3', '-c', 'import calc');
    expect((await drive(root, { action: 'check' })).outcome).toBe('passed');
    writeKeepingTimes(root, { 'calc.py': CALC.replace('+', '-'), 'typed.py': 'n: int = ""\n' });
    expect((await drive(root)).outcome).toBe('failed');
    expect((await drive(root, { action: 'check' })).outcome).toBe('failed');
    expect(existsSync(join(root, 'lib/__pycache__/a.pyc'))).toBe(true);
  });

  test("the tests load this source, or the run says that they loaded another checkout's", async () => {
    const other = folder({ 'calc.py': CALC, 'extra.py': '' });
    const files = {
      'app/pyproject.toml': '[project]\nname = "app"\ndependencies = ["calc"]\n',
      'app/test_a.py': `import extra\n${CASES}`,
      'core/pyproject.toml': MANIFEST,
    };
    const options = { cwd: 'app', env: { PYTHONPATH: other } };
    const broken = CALC.replace('+', '-');
    const first = await drive(folder({ ...files, 'core/src/calc.py': broken }), options);
    expect([first.tests.failed, first.details.doubt]).toEqual([1, undefined]);
    const flat = await drive(folder({ ...files, 'core/calc.py': broken }), options);
    expect(flat.details.doubt).toMatch(/not from core\/calc\.py.*uv sync/);
  });

  test.each([
    ['sys.monitoring', ''],
    ['a trace function', 'import sys; vars(sys).pop("monitoring", 0)\n'],
  ])('%s notes the lines that no test ran, in threads and other processes too', async (_, start) => {
    const root = python({
      'calc.py':
        '"""Sums."""\ndef a(n):\n    if n:\n        return max(\n            n, 1)\n    # None\n    return 0\ndef b():\n    return 2\ndef c():\n    return 3\n',
      'unused.py': '"""Nothing."""\n\nN = 1\n',
      'broken.py': 'def (:\n',
      'test_a.py': `import calc, subprocess, sys, threading
def test_a():
    calc.a(0)
    thread = threading.Thread(target=calc.b); thread.start(); thread.join()
    subprocess.run([sys.executable, "-c", "import calc; calc.c()"], check=True)
`,
    });
    // A path file runs before sitecustomize does.
    run(root, 'python3', '-m', 'venv', '--without-pip', '--system-site-packages', '.venv');
    writeFiles(join(root, '.venv/lib', readdirSync(join(root, '.venv/lib'))[0]), { 'site-packages/start.pth': start });
    const step = { measure: ['calc.py', 'unused.py', 'broken.py', 'a.js'] };
    const { outcome, details } = await drive(root, { step });
    expect([outcome, details.unrun]).toEqual(['passed', { 'calc.py': [4, 5], 'unused.py': [3] }]);
    if (!start) return;
    writeFiles(root, { 'test_b.py': 'import sys\ndef test_b(): sys.settrace(None)\n' });
    expect((await drive(root, { step })).details).not.toHaveProperty('unrun');
  });
});

needing(['uv --version', 'python3 --version'], 'the driver on uv', () => {
  const env = () => ({ UV_CACHE_DIR: folder(), VIRTUAL_ENV: '' });
  const BUILT = '[build-system]\nrequires = ["uv_build"]\nbuild-backend = "uv_build"\n';

  test('a project with no environment runs in one that leaves no trace', async () => {
    const installed = 'import importlib.metadata; importlib.metadata.version("calc")\n';
    const root = python({
      'pyproject.toml': MANIFEST + BUILT,
      'src/calc/__init__.py': CALC,
      'tests/test_a.py': installed + CASES,
    });
    run(root, 'uv', 'lock', '--offline');
    const before = readdirSync(root, { recursive: true });
    expect(await drive(root, { env: env() })).toMatchObject({ outcome: 'passed', named: NAMED });
    expect(readdirSync(root, { recursive: true })).toEqual(before);
  });

  test('one that cannot be made offline is asked for, unless UV_PROJECT_ENVIRONMENT names one', async () => {
    const wheel = `{ url = "https://packages.invalid/pytest-1-py3-none-any.whl", hash = "sha256:${'0'.repeat(64)}" }`;
    const root = python({
      'pyproject.toml': `${MANIFEST}[project.optional-dependencies]\ntests = ["pytest"]\n`,
      'uv.lock': `version = 1\nrequires-python = ">=3.8"\n[[package]]\nname = "calc"\nversion = "1"\nsource = { virtual = "." }
[package.optional-dependencies]\ntests = [{ name = "pytest" }]
[[package]]\nname = "pytest"\nversion = "1"\nsource = { registry = "https://packages.invalid/simple" }\nwheels = [${wheel}]\n`,
      'test_a.py': 'import sys\ndef test_a(): assert sys.prefix.endswith(".own")\n',
    });
    expect(await drive(root, { env: env() })).toMatchObject({
      outcome: 'unavailable',
      problem: expect.stringMatching(/uv sync --extra=tests.*Failed to download/),
    });
    run(root, 'python3', '-m', 'venv', '--without-pip', '--system-site-packages', '.own');
    expect((await drive(root, { env: { ...env(), UV_PROJECT_ENVIRONMENT: '.own' } })).outcome).toBe('passed');
  });
});
