import { expect, test } from '@jest/globals';
import { readdirSync } from 'node:fs';
import { folder, writeFiles } from '../../support/folders.js';
import { drive, writeKeepingTimes } from './driven.js';
import { CMAKE, GRADLE, MAKE, MAVEN, PROBES, edited } from './samples.js';
import { needing, workbench } from './workbench.js';

const project = workbench();
const broken = (files: Record<string, string>) => edited(files, 'a + b', 'a - b');
const SUM_TEST = 'app/src/test/java/shop/SumTest.java';

needing(PROBES.make, 'Make', () => {
  test('runs in the sandbox, names tests from TAP, and refuses a filter', async () => {
    const { validate } = project({ ...MAKE, ...broken(MAKE) });
    expect(await validate('test')).toMatchObject({
      command: 'make test',
      tests_passed: 1,
      failed_test_details: [{ name: 'adds' }],
      first_failure: expect.stringContaining('got -1'),
    });
    expect(await validate('test', { test: { filter: 'adds' } })).toMatchObject({ error_kind: 'check_unavailable' });
  });

  test('builds again whatever the file times say, but makes no folder twice', async () => {
    const root = folder(MAKE);
    expect(await drive(root)).toMatchObject({ outcome: 'passed', named: { adds: 'passed', zero: 'passed' } });
    writeKeepingTimes(root, broken(MAKE));
    expect(await drive(root, { env: { MAKEFLAGS: '-n' } })).toMatchObject({
      named: { adds: 'failed', zero: 'passed' },
    });
    writeFiles(root, edited(MAKE, 'a + b', 'a + c'));
    expect((await drive(root)).diagnostics).toMatchObject([{ severity: 'error', path: 'sum.c', line: 2 }]);
  });

  test.each([
    ['check:\n\ttrue\n', 'passed'],
    ['test:\n\tfalse\n', 'failed'],
    ['test:\n', 'zero_tests'],
    ['test:\n\tabsent-compiler a.c\n', 'unavailable'],
    ["test:\n\t@printf '1..2\\nok 1\\n'\n", 'failed'],
  ])('%j has %s', async (Makefile, outcome) => {
    expect((await drive(folder({ Makefile }))).outcome).toBe(outcome);
  });
});

needing(PROBES.cmake, 'CMake', () => {
  const lists = (text: string) =>
    folder({ 'CMakeLists.txt': `cmake_minimum_required(VERSION 3.21)\nproject(a NONE)\nenable_testing()\n${text}\n` });

  test('builds outside the source in the sandbox, and names a failed test with its place', async () => {
    const { validate, name } = project({ ...CMAKE, ...broken(CMAKE) });
    expect(await validate('test')).toMatchObject({
      tests_passed: 1,
      failed_test_details: [{ name: 'adds', kind: 'assertion', path: `${name}/tests/test_adds.c`, line: 4 }],
    });
  });

  test("filters, and lists the compiler's errors", async () => {
    const root = folder(CMAKE);
    const { outcome, named } = await drive(root, { filter: 'add' });
    expect([outcome, named]).toEqual(['passed', { adds: 'passed' }]);
    writeFiles(root, edited(CMAKE, 'a + b', 'a + c'));
    expect(await drive(root)).toMatchObject({ outcome: 'failed', diagnostics: [{ path: 'sum.c', line: 2 }] });
  });

  test('a test whose program is missing has failed, and one that is switched off is skipped', async () => {
    const root = lists(`option(A_BUILD_TESTS "" OFF)\nif(A_BUILD_TESTS)\nadd_test(gone absent-program)\nendif()
add_test(off true)\nset_tests_properties(off PROPERTIES DISABLED ON)
add_test(skips false)\nset_tests_properties(skips PROPERTIES SKIP_RETURN_CODE 1)`);
    const first = await drive(root);
    expect(first.named).toEqual({ gone: 'failed', off: 'skipped', skips: 'skipped' });
    expect((await drive(root)).signatures).toEqual(first.signatures);
    expect(readdirSync(root)).toEqual(['CMakeLists.txt']);
  });

  test('tells no tests, an error in the lists and a missing package apart', async () => {
    expect((await drive(lists(''))).outcome).toBe('zero_tests');
    expect(await drive(lists('find_package(Absent)\nno_such_command()'))).toMatchObject({
      outcome: 'failed',
      diagnostics: [{ path: 'CMakeLists.txt', line: 5 }],
    });
    expect((await drive(lists('find_package(Absent REQUIRED)'))).outcome).toBe('unavailable');
  });

  test("downloads nothing, and takes what the project's own build has downloaded", async () => {
    const root = lists(
      'include(FetchContent)\nFetchContent_Declare(more URL https://packages.invalid/a.zip)\nFetchContent_MakeAvailable(more)\nadd_more()',
    );
    expect(await drive(root)).toMatchObject({
      outcome: 'unavailable',
      problem: expect.stringContaining('cmake -B build'),
    });
    writeFiles(root, { 'build/_deps/more-src/CMakeLists.txt': 'macro(add_more)\nadd_test(more true)\nendmacro()\n' });
    expect((await drive(root)).outcome).toBe('passed');
  });
});

const failsInTheSandbox = async (files: Record<string, string>, command: string) => {
  const { validate, name } = project({ ...files, ...broken(files) });
  const result = await validate('test');
  expect(result.diagnostics).toBeUndefined();
  expect(result).toMatchObject({
    command,
    error_kind: 'validation_failed',
    tests_passed: 1,
    failed_test_details: [{ name: 'shop.SumTest > adds', kind: 'assertion', path: `${name}/${SUM_TEST}`, line: 5 }],
  });
  expect(await validate('test', { test: { filter: '!adds' } })).toMatchObject({ error_kind: 'check_unavailable' });
};

const exiting = (files: Record<string, string>) => ({
  ...files,
  ...edited(files, 'assertEquals(0, Sum.of(0, 0))', 'System.exit(0)'),
});
const ENDED_EARLY = {
  outcome: 'failed',
  diagnostics: [{ path: SUM_TEST, message: expect.stringContaining('ended early') }],
};

needing(PROBES.maven, 'Maven', () => {
  test('tests all modules in the sandbox, without a wrapper that would have to download', () =>
    failsInTheSandbox({ ...MAVEN, mvnw: 'exit 0\n' }, 'mvn test'));

  test('a test that exits with 0 has failed', async () => {
    expect(await drive(folder(exiting(MAVEN)))).toMatchObject(ENDED_EARLY);
  });

  test('filters from a module, and compiles again whatever the file times say', async () => {
    const root = folder(MAVEN);
    const { outcome, named } = await drive(root, { cwd: 'core', filter: 'add' });
    expect([outcome, named]).toEqual(['passed', { [`${SUM_TEST} shop.SumTest > adds`]: 'passed' }]);
    writeKeepingTimes(root, edited(MAVEN, 'a + b', 'a + c'));
    expect(await drive(root)).toMatchObject({
      outcome: 'failed',
      diagnostics: [{ path: 'core/src/main/java/shop/Sum.java', line: 3 }],
    });
  });
});

needing(PROBES.gradle, 'Gradle', () => {
  const ignored =
    'package shop;\n@org.junit.Ignore public class LaterTest { @org.junit.Test public void later() {} }\n';

  test('tests all projects in the sandbox', () =>
    failsInTheSandbox({ ...GRADLE, 'app/src/test/java/shop/LaterTest.java': ignored }, 'gradle test'));

  test('a test that exits with 0 has failed, here filtered, from a project and through a wrapper', async () => {
    const root = folder({
      ...exiting(GRADLE),
      gradlew: 'exec gradle "$@"\n',
      'gradle/wrapper/gradle-wrapper.properties': 'distributionUrl=https\\://packages.invalid/gradle-9-bin.zip\n',
    });
    const GRADLE_USER_HOME = folder({ 'wrapper/dists/gradle-9-bin/hash/gradle-9/LICENSE': '' });
    expect(await drive(root, { cwd: 'app', filter: 'zer', env: { GRADLE_USER_HOME } })).toMatchObject({
      ...ENDED_EARLY,
      command: './gradlew test',
      tests: { passed: 0, skipped: 1 },
    });
  });
});
