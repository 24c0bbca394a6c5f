import { CheckReport } from '@farhand/protocol';
import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { folder } from '../../../../../../test/support/folders.js';
import { damaged, reshaping, seeded, withoutHanging } from '../../../../../../test/support/fuzz.js';
import { Findings, StepFindings } from '../findings.js';
import { cargo } from './cargo.js';
import { cmake } from './cmake.js';
import { declared } from './declared.js';
import { readLine } from './format.js';
import { go, gofmt } from './go.js';
import { gradle } from './gradle.js';
import { make } from './make.js';
import { maven } from './maven.js';
import { pytest } from './python-tests.js';
import { mypy, ruff } from './python.js';

const root = folder({ 'go.mod': 'module shop\n' });
const jsonLines = (...values: object[]) => values.map((value) => JSON.stringify(value)).join('\n');
const span = { file_name: 'a.rs', line_start: 1, column_start: 2, is_primary: true };
const rustError = { level: 'error', message: 'No', rendered: 'error: No', code: { code: 'E1' }, spans: [span] };
const goTest = { Package: 'shop/a', Test: 'TestA' };
const RUNNING = '     Running unittests src/lib.rs (target/debug/deps/shop-1)';
const totals = (passed: number, failed: number) =>
  `test result: ok. ${passed} passed; ${failed} failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.00s`;
const pythonTest = {
  kind: 'result',
  outcome: 'failed',
  path: 'a.py',
  name: 'b',
  line: 3,
  message: 'no',
  text: 'E  no',
};
const JUNIT =
  '<testsuites><testsuite><testcase classname="a" name="b" file="a.py" line="3">' +
  '<failure message="assert 1">x&#10;E  no</failure></testcase><testcase name="c"><skipped/></testcase>' +
  '<testcase file="b.py"><error message="collection failure">E  File "b.py", line 2</error></testcase>' +
  '</testsuite></testsuites>';

/** A format, what its tool prints or writes, and the report's file if it writes one. */
const SAMPLES = {
  'cargo check': [cargo, jsonLines({ reason: 'compiler-message', message: rustError })],
  'cargo test': [
    cargo,
    `${RUNNING}\nrunning 2 tests\n---- a stdout ----\nthread 'a' panicked at a.rs:1:2:\n${totals(1, 1)}`,
  ],
  'go test': [go, jsonLines({ Action: 'output', ...goTest, Output: ' a_test.go:3: x' }, { Action: 'fail', ...goTest })],
  gofmt: [gofmt, 'a.go\nb.go:1:2: expected x'],
  ruff: [ruff, jsonLines({ filename: 'a.py', code: 'F1', message: 'No', location: { row: 1, column: 2 } })],
  mypy: [mypy, jsonLines({ file: 'a.py', line: 1, column: 2, severity: 'error', code: 'x', message: 'No' })],
  pytest: [pytest, jsonLines(pythonTest, { kind: 'unloadable', path: 'b.py', text: 'E  no' }), 'events.jsonl'],
  make: [make, "make[1]: Entering directory '/a'\na.c:1:2: error: no [-Werror]"],
  cmake: [cmake, 'CMake Error at CMakeLists.txt:3 (add_test):\n  No\na.c:1:2: warning: no'],
  maven: [maven, `[ERROR] ${root}/A.java:[1,2] no\n[INFO] Tests run: 2, Failures: 1, Errors: 0, Skipped: 0`],
  gradle: [gradle, `Build file '${root}/build.gradle' line: 2\n* What went wrong:\nNo\n* Try:\ne: ${root}/A.kt:1:2 no`],
  junit: [declared, JUNIT, 'junit.xml'],
};

function start(format, reports = root) {
  const all = new Findings(root);
  const found = new StepFindings(all, root);
  const step = { cwd: root, check: { action: 'check' } };
  return { all, found, reading: format.read({ step, reports, found, startedAt: 0, log: () => undefined }) };
}

test.each(Object.entries(SAMPLES))('odd output of %s still gives a report', async (_, [format, sample, file]) => {
  const reports = folder();
  const read = async (output: string) => {
    const { all, found, reading } = start(format, reports);
    if (file) writeFileSync(join(reports, file), output);
    else for (const line of output.split('\n')) readLine(reading, line);
    // A step says so when its report cannot be read.
    await (async () => reading.finish?.(1))().catch(() => undefined);
    const check = { diagnostics: all.diagnostics, failedTests: all.failedTests, totals: all.totals };
    expect(Object.values(found.tests ?? {}).every(Number.isSafeInteger)).toBe(true);
    return CheckReport.parse(JSON.parse(JSON.stringify({ steps: [], ...check, excerpt: all.excerpt })));
  };
  const { diagnostics, failedTests } = await read(sample);
  expect([...diagnostics, ...failedTests]).not.toEqual([]);

  const reshaped = reshaping.map((reshape) => sample.replace(/^\[?\{.*/gm, reshape));
  const outputs = fc.oneof(damaged([sample], '.5', '-', ':'), reshaped);
  await fc.assert(
    fc.asyncProperty(outputs, async (output) => void (await read(output))),
    seeded(100),
  );
});

test("the C compiler's warning under cgo is no error", () => {
  const { all, found, reading } = start(go);
  for (const line of ['./a.go:3:3: warning: #warning "old" [-Wcpp]', './a.go:2:1: note: declared here'])
    readLine(reading, line);
  expect(found.errors).toBe(0);
  expect(all.diagnostics).toMatchObject([{ severity: 'warning', path: 'a.go', line: 3 }]);
});

test('JSON that a Rust test prints stays in the log', () => {
  const printed = '{"reason":"timeout","message":{"rendered":"late"}}';
  expect(readLine(start(cargo).reading, printed)).toBe(printed);
});

test('a failure that repeats the words of a panic does not hold the check', () => {
  const { all, reading } = start(cargo);
  const flood = 'panicked at '.repeat(80_000);
  const lines = [RUNNING, 'running 1 test', '---- a stdout ----', flood, flood, 'failures:', totals(0, 1)];
  withoutHanging(() => lines.map((line) => readLine(reading, line)));
  expect(all.failedTests).toMatchObject([{ name: 'a', kind: 'unknown' }]);
});

test.each([
  ['a result on the line after its name', ['test a ... noise', 'ok', 'test b ... ok'], ['a', 'b']],
  ['a name that other output broke', ['noisetest a ... ok', 'test b ... ok'], ['b']],
  ["the lines of a test's own harness", ['test ui/x.rs ... ok', 'test a ... ok', 'test b ... ok'], ['a', 'b']],
  ['more names than tests', ['running 1 test', 'test c ... ok', totals(1, 0), 'test a ... ok', 'test b ... ok'], []],
])("Rust's totals hold with %s", (_, lines, names) => {
  const { found, reading } = start(cargo);
  for (const line of [RUNNING, 'running 2 tests', ...lines, totals(2, 0)]) readLine(reading, line);
  expect(found.tests).toEqual({ passed: 2, failed: 0, skipped: 0 });
  expect(found.details.tests.map(({ name }) => name)).toEqual(names);
});

test.each([
  ['directives', '1..3\nok 1 - a # SKIP later\nnot ok 2 - b # TODO\nok 3', { passed: 1, skipped: 2 }, 0],
  ['two streams', 'ok 1 a\n1..1\n1..2\nok 1 b\nnot ok 2 c', { passed: 2, failed: 1 }, 0],
  ['a stream that ends early', '1..2\nok 1 a\n1..1\nok 1 b', { passed: 2 }, 1],
  ['a stream that gives up', 'ok 1 a\nBail out! No database', { passed: 1 }, 1],
  ["other programs' words", 'ok\nok  \tshop/a\t0.1s\nokay', undefined, 0],
])('TAP is read with %s', async (_, output, counts, errors) => {
  const found = new StepFindings(new Findings(root), root);
  const reading = make.read({ step: { cwd: root, check: { action: 'test' } }, found });
  for (const line of output.split('\n')) readLine(reading, line);
  await reading.finish(0);
  expect(found.tests).toEqual(counts && { passed: 0, failed: 0, skipped: 0, ...counts });
  expect(found.errors).toBe(errors);
});
