import { expect, test } from '@jest/globals';
import { readdirSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { folder, writeFiles } from '../../support/folders.js';
import { drive, driveDeclared, writeKeepingTimes } from './driven.js';
import { needing } from './workbench.js';

needing(['go version'], 'the driver on Go', () => {
  const module = (files: object) => folder({ 'go.mod': 'module example.test/calc\n\ngo 1.21\n', ...files });
  const tests = (body: string, ...imports: string[]) =>
    `package calc\n\nimport (${['testing', ...imports].map((name) => `"${name}"; `).join('')})\n\n${body}\n`;

  test('names tests by package, signs failures, and keeps only the harmless flags of go env', async () => {
    const body = (got: number) =>
      `//go:build mine\n\n${tests(`func TestA(t *testing.T) { t.Error(${got}) }\nfunc TestB(t *testing.T) { t.Run("one", func(t *testing.T) { t.Skip() }) }`)}`;
    const root = module({ 'sub/a_test.go': body(41) });
    const env = {
      GOFLAGS: '',
      GOENV: join(folder({ env: 'GOFLAGS=-failfast -tags=mine -run=None -exec=true\n' }), 'env'),
    };
    const first = await drive(root, { env });
    expect(first.named).toEqual({ 'sub TestA': 'failed', 'sub TestB': 'passed', 'sub TestB/one': 'skipped' });
    expect(first.details.partial).toBeUndefined();
    writeFiles(root, { 'sub/a_test.go': `\n\n${body(41)}` });
    expect((await drive(root, { env })).signatures).toEqual(first.signatures);
    writeFiles(root, { 'sub/a_test.go': body(40) });
    expect((await drive(root, { env })).signatures).not.toEqual(first.signatures);
  });

  test('a package that ends early or fails outside its tests is named', async () => {
    const { outcome, diagnostics, details } = await drive(
      module({
        'a/a_test.go': tests('func TestMain(*testing.M) { os.Exit(0) }\nfunc TestA(t *testing.T) { t.Fail() }', 'os'),
        'b/b_test.go': tests('func TestQuits(*testing.T) { syscall.Exit(0) }', 'syscall'),
        'c/c_test.go': tests('func TestMain(m *testing.M) { m.Run(); os.Exit(1) }', 'os'),
      }),
    );
    expect([outcome, details.partial]).toEqual(['failed', true]);
    expect(diagnostics).toMatchObject([
      { path: 'a', message: expect.stringContaining('ended early') },
      { path: 'b', message: expect.stringContaining('TestQuits') },
      { path: 'c', message: expect.stringContaining('outside its tests') },
    ]);
  });

  test('runs the tests again on the same source, and notes the lines that none of them ran', async () => {
    const root = module({
      'core/a.go': 'package core\n\nfunc A(n int) int {\n\tif n > 0 {\n\t\t// More\n\t\treturn 1\n\t}\n\treturn 0\n}\n',
      'core/a_test.go': 'package core\n',
      'a_test.go': tests('func TestA(*testing.T) { core.A(0) }', 'example.test/calc/core'),
    });
    expect((await drive(root)).details).not.toHaveProperty('unrun');
    expect((await drive(root)).log).not.toContain('(cached)');
    const step = { measure: ['core/a.go', 'a.py'] };
    const { outcome, details } = await drive(root, { step });
    expect([outcome, details.unrun]).toEqual(['passed', { 'core/a.go': [6] }]);
    writeFiles(root, { 'b_test.go': tests('func TestB(t *testing.T) { if testing.CoverMode() != "" { t.Fail() } }') });
    const noticing = await drive(root, { step });
    expect([noticing.outcome, noticing.details.unrun]).toEqual(['passed', undefined]);
  });
});

needing(['cargo --version'], 'the driver on Rust', () => {
  const toml = (name: string, rest = '') => `[package]\nname = "${name}"\nversion = "0.1.0"\nedition = "2021"\n${rest}`;
  const NO_DOCS = '[lib]\ndoctest = false\n';

  test('names tests by target and doc tests without their lines, and signs failures', async () => {
    const example = (got: number) => `/// \`\`\`\n/// assert_eq!(${got}, 1);\n/// \`\`\`\n`;
    const code = (got: number) =>
      `${example(1)}${example(got)}pub fn one() {}\n#[test] fn adds() { assert_eq!(${got}, 1) }\n#[test] #[ignore = "slow"] fn later() {}\n`;
    const root = folder({
      'Cargo.toml': '[workspace]\nmembers = ["a"]\nresolver = "2"\n',
      'a/Cargo.toml': toml('calc', '[[test]]\nname = "own"\nharness = false\n'),
      'a/src/lib.rs': code(2),
      'a/tests/own.rs': 'fn main() {}\n',
    });
    const first = await drive(root);
    expect(first.named).toEqual({
      'a/src/lib.rs adds': 'failed',
      'a/src/lib.rs later': 'skipped',
      'a/tests/own.rs main': 'passed',
      'a/src/lib.rs a/src/lib.rs - one': 'passed',
      'a/src/lib.rs a/src/lib.rs - one #2': 'failed',
    });
    expect([first.details.partial, first.details.isolated, first.errors]).toEqual([undefined, true, 0]);
    writeFiles(root, { 'a/src/lib.rs': `\n\n${code(2)}` });
    const moved = await drive(root);
    expect([moved.named, moved.signatures]).toEqual([first.named, first.signatures]);
    writeFiles(root, { 'a/src/lib.rs': code(3) });
    expect((await drive(root)).signatures.filter((one) => first.signatures.includes(one))).toEqual([]);
  });

  test("a target that exits with 0 has failed, and the home folder's runner is not used", async () => {
    const root = folder({
      'Cargo.toml': toml('calc', NO_DOCS),
      'src/lib.rs': '#[test] fn fails() { panic!() }\n',
      'tests/quits.rs': '#[test] fn quits() { std::process::exit(0) }\n',
    });
    const CARGO_HOME = folder({ 'config.toml': `[target.'cfg(all())']\nrunner = "true"\n[term]\nquiet = true\n` });
    expect(await drive(root, { env: { CARGO_HOME } })).toMatchObject({
      outcome: 'failed',
      named: { 'src/lib.rs fails': 'failed' },
      diagnostics: [{ path: 'tests/quits.rs', message: expect.stringContaining('ended early') }],
    });
    writeFiles(root, { '.cargo/config.toml': `[target.'cfg(all())']\nrunner = "true"\n` });
    expect((await drive(root)).diagnostics[0].message).toContain('never started');
  });

  test('an old file time does not keep a dependency from being compiled, for a declared command either', async () => {
    const core = (value: number) => ({ 'core/src/lib.rs': `pub const N: u8 = ${value};\n` });
    const root = folder({
      'Cargo.toml': toml('calc', `${NO_DOCS}[dependencies]\ncalc-core = { path = "core" }\n`),
      'src/lib.rs': '#[test] fn is_one() { assert_eq!(calc_core::N, 1) }\n',
      'core/Cargo.toml': toml('calc-core'),
      ...core(1),
    });
    expect((await drive(root)).outcome).toBe('passed');
    writeKeepingTimes(root, core(2));
    expect((await drive(root)).outcome).toBe('failed');
    writeKeepingTimes(root, core(1));
    expect((await driveDeclared(root, 'cargo test --offline')).outcome).toBe('passed');

    const CARGO_TARGET_DIR = folder();
    expect((await drive(root, { env: { CARGO_TARGET_DIR } })).outcome).toBe('passed');
    expect(readdirSync(join(CARGO_TARGET_DIR, 'debug/.fingerprint'))).toEqual([]);
  });
});

const REPORT =
  '<testsuite><testcase classname="Sums" name="adds" file="a.rb"/><testcase name="é"><skipped/></testcase></testsuite>';

test.each(['le', 'be'])('a declared report in UTF-16%s names its tests', async (order) => {
  const bytes = Buffer.from(`\ufeff${REPORT}`, 'utf16le');
  const root = folder({ 'r.xml': order === 'le' ? bytes : bytes.swap16() });
  const { outcome, named } = await driveDeclared(root, 'cp r.xml "$FARHAND_JUNIT"');
  expect([outcome, named]).toEqual(['passed', { 'a.rb Sums > adds': 'passed', é: 'skipped' }]);
});

test.each([
  ['empty', ''],
  ['cut short', REPORT.slice(0, -5)],
  ['of another kind', '<coverage/>'],
  ['a failure outside any test', REPORT.replace('<testcase', '<error message="No database"/><testcase')],
])('a declared report that is %s fails', async (_, text) => {
  expect((await driveDeclared(folder({ 'r.xml': text }), 'cp r.xml "$FARHAND_JUNIT"')).outcome).toBe('failed');
});

test('a report that was dated ahead is not one that the run wrote', async () => {
  const root = folder({ 'r.xml': REPORT });
  utimesSync(join(root, 'r.xml'), new Date('2099-01-01'), new Date('2099-01-01'));
  expect(await driveDeclared(root, 'true', { junit: join(root, 'r.xml') })).toMatchObject({
    outcome: 'failed',
    problem: expect.stringContaining('no JUnit XML'),
  });
});
