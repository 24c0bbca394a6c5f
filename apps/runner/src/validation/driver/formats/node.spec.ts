import { CheckReport } from '@farhand/protocol';
import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { folder, writeFiles } from '../../../../../../test/support/folders.js';
import { damaged, reshaping, seeded } from '../../../../../../test/support/fuzz.js';
import { Findings, StepFindings } from '../findings.js';
import { readLine } from './format.js';
import { node } from './node.js';

const root = folder();
const jsonLines = (...values: object[]) => values.map((value) => JSON.stringify(value)).join('\n');
const jestTest = { ancestorTitles: ['a'], title: 'b', status: 'failed', failureMessages: ['Error: x at a.js:3:1'] };
const failure = { type: 'failed', name: 'a', path: 'a.js', line: 1, explanation: 'Error: x' };
const BUN_LOG = `${root}\n\na.test.ts:\nerror: no\n(fail) a [1.00ms]\n`;
const BUN_XML =
  '<testsuites><testsuite><testcase name="a" file="a.test.ts" line="1"><failure/></testcase></testsuite></testsuites>';

/** What a tool prints or writes, and the report's file if it writes one. */
const SAMPLES = {
  tsc: ['a.ts(1,2): error TS3: No\nb.ts:1:2 - error TS3: No'],
  jest: [jsonLines({ testResults: [{ name: 'a.js', status: 'failed', assertionResults: [jestTest] }] }), 'a.jest'],
  'node --test': [jsonLines(failure, { type: 'end', isolated: true }), 'a.node'],
  bun: [BUN_XML, 'a.bun.xml'],
  eslint: [
    jsonLines([{ filePath: 'a.js', messages: [{ ruleId: 'r', severity: 2, message: 'No', line: 1 }] }]),
    'a.eslint',
  ],
};

function start(reports: string) {
  const all = new Findings(root);
  const found = new StepFindings(all, root);
  const step = { cwd: root, check: { action: 'check' } };
  return { all, found, reading: node.read({ step, reports, found, startedAt: 0, log: () => undefined }) };
}

test.each(Object.entries(SAMPLES))('odd output of %s still gives a report', async (tool, [sample, file]) => {
  const reports = folder(tool === 'bun' ? { 'a.bun': BUN_LOG } : {});
  const read = async (output: string) => {
    const { all, found, reading } = start(reports);
    if (file) writeFiles(reports, { [file]: output });
    else for (const line of output.split('\n')) readLine(reading, line);
    // A step says so when its report cannot be read.
    await reading.finish(1).catch(() => undefined);
    const check = { diagnostics: all.diagnostics, failedTests: all.failedTests, totals: all.totals };
    expect(Object.values(found.tests ?? {}).every(Number.isSafeInteger)).toBe(true);
    return CheckReport.parse(JSON.parse(JSON.stringify({ steps: [], ...check, excerpt: all.excerpt })));
  };
  const { diagnostics, failedTests } = await read(sample);
  expect([...diagnostics, ...failedTests]).not.toEqual([]);

  const reshaped = reshaping.map((reshape) => sample.replace(/^[[{].*/gm, reshape));
  await fc.assert(
    fc.asyncProperty(
      fc.oneof(damaged([sample], '.5', '-', ':'), reshaped),
      async (output) => void (await read(output)),
    ),
    seeded(100),
  );
});

test.each([
  ...['jest', 'vitest', 'mocha', 'node', 'bun'].map((tool) => ({ [`a.${tool}`]: '' })),
  { 'a.jest': '{"testResults":[' },
  { 'a.node': jsonLines({ type: 'passed', name: 'a' }) },
  { 'a.bun': BUN_LOG, 'a.bun.xml': BUN_XML.slice(0, -13) },
])('the empty or cut-short report %j is refused', async (files) => {
  await expect(start(folder(files)).reading.finish(0)).rejects.toThrow();
});

test('a Bun that gave no report must still have reached its summary', async () => {
  const { reading } = start(folder());
  readLine(reading, 'bun test v1.3.0 (abc)');
  await expect(reading.finish(0)).rejects.toThrow('Bun ended before');
  readLine(reading, 'Ran 2 tests across 1 file. [4.00ms]');
  await expect(reading.finish(0)).resolves.toBeUndefined();
});
