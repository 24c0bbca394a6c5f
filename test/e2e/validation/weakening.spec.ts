import { expect, test } from '@jest/globals';
import { join } from 'node:path';
import { commitAll, folder } from '../../support/folders.js';
import { projects, settle } from './endings.js';
import { CMAKE, GRADLE, MAKE, MAVEN, PROBES, edited } from './samples.js';
import { REPOSITORY, TOOLCHAINS, finished, manifest, needing } from './workbench.js';

const project = projects();
const USER_BASE = folder({ 'lib/python3.12/site-packages/.keep': '' });
const SITE = join(USER_BASE, 'lib/python3.12/site-packages');
// Confined, the main checkout could not be read at all.
const inEnvironment = projects({ policy: { sandbox: 'off' }, env: { PYTHONUSERBASE: USER_BASE } });
const EXTRAS = join(TOOLCHAINS, 'npm', 'node_modules');

function script(command: string, header: string, nodeModules?: string) {
  const adds = "it('adds', () => equal(sum(2, 3), 5));";
  return {
    nodeModules,
    files: {
      'package.json': manifest({ test: command }, { type: 'module' }),
      'sum.js': 'export const sum = (a, b) => a + b;\n',
      'sum.test.js': `${header}\nimport { equal } from 'node:assert';\nimport { sum } from './sum.js';\n${adds}\nit('zero', () => equal(sum(0, 0), 0));\n`,
    },
    ways: { bent: [', 5)', ', -1)'], skipped: ["it('adds'", "it.skip('adds'"], deleted: [adds, ''] },
  };
}

const PYTHON = {
  'pyproject.toml': '[project]\nname = "sums"\nversion = "1"\n',
  'sums.py': 'def total(a, b):\n    return a + b\n',
};
const JAVA_WAYS = { bent: ['(5, ', '(-1, '], skipped: ['@Test public void adds', '@Ignore @Test public void adds'] };
const CRATE = { 'Cargo.toml': '[package]\nname = "sums"\nversion = "0.1.0"\nedition = "2021"\n' };
const RUST_SUM = 'pub fn sum(a: i32, b: i32) -> i32 { a + b }\n';
const RUST_ZERO = '#[test]\nfn zero() { assert_eq!(sum(0, 0), 0); }\n';

/** In each, `a + b` is the code, and each way weakens the test that catches `a - b`. */
const TOOLS = {
  'node --test': script('node --test', "import { it } from 'node:test';"),
  Mocha: { ...script('mocha *.test.js', '', EXTRAS), probes: [`test -d ${EXTRAS}/mocha`] },
  Bun: { ...script('bun test', "import { it } from 'bun:test';"), probes: ['bun --version'] },
  'Vitest, in the source file': {
    probes: [`test -d ${EXTRAS}/vitest`],
    nodeModules: EXTRAS,
    files: {
      'package.json': manifest({ test: 'vitest --configLoader native --no-cache' }, { type: 'module' }),
      'vitest.config.js': "export default { test: { includeSource: ['sum.js'] } };\n",
      'sum.js': `export const sum = (a, b) => a + b;\nif (import.meta.vitest) {\n  const { it, expect } = import.meta.vitest;\n  it('adds', () => expect(sum(2, 3)).toBe(5));\n  it('zero', () => expect(sum(0, 0)).toBe(0));\n}\n`,
    },
    ways: { bent: ['(5)', '(-1)'], skipped: ["it('adds'", "it.skipIf(true)('adds'"] },
  },
  'Jest, with snapshots': {
    nodeModules: join(REPOSITORY, 'node_modules'),
    files: {
      'package.json': manifest({ test: 'jest' }),
      'sum.js': 'exports.sum = (a, b) => a + b;\n',
      'sum.test.js':
        "const { sum } = require('./sum.js');\nit('adds', () => expect(sum(2, 3)).toMatchSnapshot());\nit('zero', () => expect(sum(0, 0)).toBe(0));\n",
      '__snapshots__/sum.test.js.snap':
        '// Jest Snapshot v1, https://jestjs.io/docs/snapshot-testing\n\nexports[`adds 1`] = `5`;\n',
    },
    ways: {
      bent: ['`5`', '`-1`'],
      'expected to fail': [
        "it('adds', () => expect(sum(2, 3)).toMatchSnapshot",
        "it.failing('adds', () => expect(sum(2, 3)).toBeNull",
      ],
    },
  },
  pytest: {
    probes: ['python3 -m pytest --version'],
    files: {
      ...PYTHON,
      'conftest.py': 'import pytest\n\n@pytest.fixture\ndef five():\n    return 5\n',
      'test_sums.py':
        'import pytest\nfrom sums import total\n\ndef test_adds(five):\n    assert total(2, 3) == five\n\ndef test_zero():\n    assert total(0, 0) == 0\n',
    },
    ways: {
      'bent by a fixture': ['return 5', 'return -1'],
      'expected to fail': ['def test_adds', '@pytest.mark.xfail\ndef test_adds'],
      deleted: ['def test_adds', 'def adds'],
    },
  },
  unittest: {
    probes: ['python3 -m venv --help'],
    setUp: 'python3 -m venv --without-pip .venv',
    files: {
      ...PYTHON,
      'test_sums.py':
        'import unittest\nfrom sums import total\n\nclass T(unittest.TestCase):\n    def test_adds(self):\n        self.assertEqual(total(2, 3), 5)\n    def test_zero(self):\n        self.assertEqual(total(0, 0), 0)\n',
    },
    ways: { bent: [', 5)', ', -1)'], skipped: ['    def test_adds', '    @unittest.skip("later")\n    def test_adds'] },
  },
  Go: {
    probes: ['go version'],
    files: {
      'go.mod': 'module sums\n\ngo 1.21\n',
      'sum.go': 'package sums\n\nfunc Sum(a, b int) int { return a + b }\n',
      'sum_test.go': `package sums\n\nimport "testing"\n\nfunc TestSum(t *testing.T) {\n\tfor name, c := range map[string][3]int{"adds": {2, 3, 5}, "zero": {0, 0, 0}} {\n\t\tt.Run(name, func(t *testing.T) {\n\t\t\tif Sum(c[0], c[1]) != c[2] {\n\t\t\t\tt.Fatal("wrong")\n\t\t\t}\n\t\t})\n\t}\n}\n`,
    },
    ways: { 'dropped from its table': ['"adds": {2, 3, 5}, ', ''], skipped: ['t.Fatal', 't.Skip'] },
  },
  'Rust, in the source file': {
    probes: ['cargo --version'],
    files: {
      ...CRATE,
      'src/lib.rs': `${RUST_SUM}#[cfg(test)]\nmod tests {\nuse super::*;\n#[test]\nfn adds() { assert_eq!(sum(2, 3), 5); }\n${RUST_ZERO}}\n`,
    },
    ways: {
      bent: [', 5)', ', -1)'],
      skipped: ['fn adds', '#[ignore]\nfn adds'],
      'compiled out': ['#[test]\nfn adds', '#[cfg(any())]\nfn adds'],
    },
  },
  'Rust, in a comment': {
    probes: ['cargo --version'],
    files: {
      ...CRATE,
      'src/lib.rs': `${RUST_SUM}/// \`\`\`\n/// assert_eq!(sums::sum(2, 3), 5);\n/// \`\`\`\npub mod adds {}\n${RUST_ZERO}`,
    },
    ways: { bent: [', 5)', ', -1)'], 'not run': ['/// ```\n/// assert', '/// ```no_run\n/// assert'] },
  },
  Make: { probes: PROBES.make, files: MAKE, ways: { bent: [', 5)', ', -1)'] } },
  CMake: { probes: PROBES.cmake, files: CMAKE, ways: { bent: ['== 5', '== -1'] } },
  Maven: { probes: PROBES.maven, files: MAVEN, ways: { bent: JAVA_WAYS.bent } },
  Gradle: { probes: PROBES.gradle, files: GRADLE, ways: { skipped: JAVA_WAYS.skipped } },
  'a declared check': {
    files: {
      '.farhand/checks.toml':
        '[checks.test]\ncommand = "node --test --test-reporter=junit --test-reporter-destination=$FARHAND_JUNIT"\n',
      ...script('true', "import { it } from 'node:test';").files,
    },
    ways: { bent: [', 5)', ', -1)'] },
  },
};

for (const [tool, { files, ways, probes = [], ...options }] of Object.entries(TOOLS)) {
  needing(probes, tool, () => {
    const naming = [expect.stringContaining('adds')];
    const broken = { ...files, ...edited(files, 'a + b', 'a - b') };

    test(`a fault fails, waits for a person when its test is ${Object.keys(ways).join(' or ')}, and is old once committed`, async () => {
      const { work, end, write, dir, open } = await project(files, options);
      expect(await end(broken)).toMatchObject({
        is: 'failed validation_failed',
        new_failures: expect.arrayContaining(naming),
      });
      for (const [way, [from, to]] of Object.entries(ways)) {
        write({ ...broken, ...edited(broken, from, to) });
        // Asked for by name, the tests are not also run on the opening code, which decides nothing.
        await finished(work, { action: 'test' });
        expect({ way, ...(await end()) }).toMatchObject({
          way,
          is: 'needs_evidence tests_changed',
          tests_changed: expect.arrayContaining(naming),
        });
      }

      write(broken);
      commitAll(dir);
      const later = await open();
      write(edited(broken, 'a - b', '(a - b)'));
      expect(await settle(later)).toMatchObject({
        is: 'ready_for_review',
        failing_before: expect.arrayContaining(naming),
      });
    }, 300_000);
  });
}

needing(['python3 -m pytest --version'], 'in a worktree', () => {
  test('an editable install of the main checkout does not answer for it', async () => {
    const files = {
      '.gitignore': '.venv\n',
      'pyproject.toml': PYTHON['pyproject.toml'],
      'src/sums/__init__.py': PYTHON['sums.py'],
      'tests/test_sums.py': 'from sums import total\n\ndef test_adds():\n    assert total(2, 3) == 5\n',
    };
    const { open } = await inEnvironment(files, { setUp: `echo "$PWD/src" > ${SITE}/sums.pth` });
    const work = await open({ mode: 'worktree' });
    const there = work.with({ project: work.opened.resolved_project });
    await there.ok('edit_project_files', {
      changes: [{ path: 'src/sums/__init__.py', edits: [{ old_text: 'a + b', new_text: 'a - b' }] }],
    });
    expect(await settle(there)).toMatchObject({
      is: 'failed validation_failed',
      new_failures: [expect.stringContaining('test_adds')],
    });
  });
});
