import { expect, test } from '@jest/globals';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { finished, needing, workbench } from './workbench.js';

needing(['cargo fmt --version', 'cargo clippy --version'], 'Rust', () => {
  const project = workbench();
  const toml = (name: string, rest = '') => `[package]\nname = "${name}"\nversion = "0.1.0"\nedition = "2021"\n${rest}`;
  const crate = (code: string, files = {}) => project({ 'Cargo.toml': toml('calc'), 'src/lib.rs': code, ...files });

  test('counts unit, integration and doc tests, and leaves no lock file or visible cache', async () => {
    const code =
      '/// ```\n/// calc::one();\n/// ```\npub fn one() {}\n#[test] fn adds() {}\n#[test] #[ignore] fn later() {}\n';
    const { validate } = crate(code, { 'tests/outer.rs': '#[test] fn outer() {}\n' });
    expect(await validate('test')).toMatchObject({ success: true, tests_passed: 3, tests_skipped: 1 });
    expect(await validate('test', { filter: 'add', lib: true }, 'cargo_test')).toMatchObject({ tests_passed: 1 });
    expect(await validate('test', { test: { filter: '--ignored' } })).toMatchObject({ error_kind: 'tests_missing' });
    const built = await validate('test', { no_run: true }, 'cargo_test');
    expect([built.success, built.tests_run_count]).toEqual([true, undefined]);
  });

  test('names failing tests by kind and place, in every target', async () => {
    const { validate, name } = crate('#[test] fn adds() { assert_eq!(41, 42); }\n#[test] fn works() {}\n', {
      'tests/outer.rs': '\n#[test] fn crashes() { panic!("no"); }\n',
    });
    const result = await validate('test');
    expect(result).toMatchObject({ error_kind: 'validation_failed', exit_code: 101, tests_passed: 1, tests_failed: 2 });
    expect(result.failed_test_details).toEqual([
      { name: 'adds', kind: 'assertion', path: `${name}/src/lib.rs`, line: 1 },
      { name: 'crashes', kind: 'panic', path: `${name}/tests/outer.rs`, line: 2 },
    ]);
    expect(result.first_failure).toContain('left: 41');
  });

  test("a plain run does not resolve the failure of an example's test, which it leaves out", async () => {
    const { caller, name } = crate('#[test] fn works() {}\n', {
      'examples/demo.rs': 'fn main() {}\n#[test] fn shows() { panic!() }\n',
    });
    const session = caller.with({
      session_id: (await caller.ok('work_on_project', { instruction: 'Test' })).session_id,
    });
    expect((await finished(session, { cwd: name, all_targets: true }, 'cargo_test')).tests_failed).toBe(1);
    expect((await finished(session, { cwd: name }, 'cargo_test')).success).toBe(true);
    expect(JSON.stringify(await session.ok('finish_coding_task'))).toContain('validation_failed');
  });

  test('lists a compile error once, although each target reports it', async () => {
    const { validate, name } = crate('pub fn one() -> u8 { "offline mode" }\n');
    for (const result of [await validate('test'), await validate('check', {}, 'cargo_check')]) {
      expect(result).toMatchObject({ error_kind: 'validation_failed', errors_count: 1 });
      expect(result.diagnostics).toEqual([
        {
          severity: 'error',
          path: `${name}/src/lib.rs`,
          line: 1,
          column: 22,
          code: 'E0308',
          message: 'mismatched types',
        },
      ]);
      expect(result.first_failure).toContain('expected `u8`');
    }
  });

  test('a crate with no tests compiles, but proves nothing as a test', async () => {
    const { validate } = crate('pub fn one() -> u8 {\n    return 1;\n}\n');
    expect(await validate('test')).toMatchObject({ error_kind: 'tests_missing', zero_tests_run: true });
    expect(await validate('check')).toMatchObject({ success: true, command: 'cargo check --all-targets' });
    expect(await validate('lint')).toMatchObject({ success: true, diagnostics: [{ code: 'clippy::needless_return' }] });
  });

  test('cargo_fmt lists what it would change, or changes it', async () => {
    const { validate, call, name, dir } = crate('pub fn one( ) {}\n');
    expect(await validate('', { check: true }, 'cargo_fmt')).toMatchObject({
      success: false,
      diagnostics: [{ path: `${name}/src/lib.rs`, line: 1 }],
    });
    const formatted = await call({}, 'cargo_fmt');
    expect([formatted.success, formatted.source_unproven]).toEqual([true, undefined]);
    expect(readFileSync(join(dir, 'src/lib.rs'), 'utf8')).toBe('pub fn one() {}\n');
    expect(await call({ action: 'format_check' })).toMatchObject({ success: true });
  });

  test('a workspace runs each member, or one by name with its features', async () => {
    const { validate, name } = project({
      'Cargo.toml': '[workspace]\nmembers = ["crates/*"]\nresolver = "2"\n',
      'crates/a/Cargo.toml': toml('alpha', '[features]\nmore = []\n'),
      'crates/a/src/lib.rs': '#[test] fn a() {}\n#[cfg(feature = "more")] #[test] fn more() { panic!() }\n',
      'crates/b/Cargo.toml': toml('beta'),
      'crates/b/src/lib.rs': '',
    });
    expect(await validate('test')).toMatchObject({
      success: true,
      packages: [{ check: `test ${name}/crates/b (rust)`, outcome: 'zero_tests' }, { outcome: 'passed' }],
    });
    expect(await validate('', { package: 'alpha', features: 'more' }, 'cargo_test')).toMatchObject({
      failed_test_details: [{ name: 'more', path: `${name}/crates/a/src/lib.rs` }],
    });
  });

  test('a lock file that Git ignores may be out of date', async () => {
    const { validate } = crate('', { '.gitignore': 'Cargo.lock\n', 'Cargo.lock': 'version = 3\n' });
    expect(await validate('check')).toMatchObject({ passed: true });
  });

  test('neither fetches a dependency nor rewrites the lock file', async () => {
    const fetching = crate('', { 'Cargo.toml': toml('calc', '[dependencies]\nfarhand-absent = "1"\n') });
    expect(await fetching.validate('check')).toMatchObject({ error_kind: 'toolchain_missing' });
    expect(await crate('', { 'Cargo.lock': 'version = 3\n' }).validate('check')).toMatchObject({
      error_kind: 'toolchain_missing',
      error: expect.stringContaining('--locked'),
    });
  });
});
