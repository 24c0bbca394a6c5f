import { CheckReport } from '@farhand/protocol';
import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { folder } from '../../../../../../test/support/folders.js';
import { damaged, reshaping, seeded, withoutHanging } from '../../../../../../test/support/fuzz.js';
import { Findings, StepFindings } from '../findings.js';
import { cargo } from './cargo.js';
import { declared } from './declared.js';
import { readLine } from './format.js';
import { go, gofmt } from './go.js';
import { mypy, pytest, ruff } from './python.js';

const root = folder({ 'go.mod': 'module shop\n' });
const jsonLines = (...values: object[]) => values.map((value) => JSON.stringify(value)).join('\n');
const span = { file_name: 'a.rs', line_start: 1, column_start: 2, is_primary: true };
const rustError = { level: 'error', message: 'No', rendered: 'error: No', code: { code: 'E1' }, spans: [span] };
const goTest = { Package: 'shop/a', Test: 'TestA' };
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
    "---- a stdout ----\nthread 'a' panicked at a.rs:1:2:\ntest result: FAILED. 1 passed; 1 failed; 0 ignored;",
  ],
  'go test': [go, jsonLines({ Action: 'output', ...goTest, Output: ' a_test.go:3: x' }, { Action: 'fail', ...goTest })],
  gofmt: [gofmt, 'a.go\nb.go:1:2: expected x'],
  ruff: [ruff, jsonLines({ filename: 'a.py', code: 'F1', message: 'No', location: { row: 1, column: 2 } })],
  mypy: [mypy, jsonLines({ file: 'a.py', line: 1, column: 2, severity: 'error', code: 'x', message: 'No' })],
  pytest: [pytest, JUNIT, 'junit.xml'],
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

  const reshaped = reshaping.map((reshape) => sample.replace(/^[[{].*/gm, reshape));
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
  const lines = ['---- a stdout ----', 'panicked at '.repeat(80_000), 'panicked at '.repeat(80_000), 'failures:'];
  withoutHanging(() => lines.map((line) => readLine(reading, line)));
  expect(all.failedTests).toMatchObject([{ name: 'a', kind: 'unknown' }]);
});
