import { open } from 'node:fs/promises';
import { stripVTControlCharacters } from 'node:util';
import { type StepContext, firstLine, optionalNumber, readReport } from './format.js';
import type { NodeTestLine } from './node-preload.js';

const ASSERTION = /^(AssertionError|(Error: )?(expect[.(]|assert[.(]|Snapshot ))/;

/** What `jest --json` and Vitest's `json` reporter write. */
interface JestReport {
  testResults: {
    name: string;
    status: string;
    message?: string;
    assertionResults: { ancestorTitles: string[]; title: string; status: string; failureMessages?: string[] | null }[];
  }[];
}

export async function readJest(report: string, { found }: StepContext): Promise<void> {
  const { testResults } = JSON.parse(await readReport(report)) as JestReport;
  found.count();
  for (const { name: path, status, message = '', assertionResults } of testResults) {
    for (const test of assertionResults) {
      const name = [...test.ancestorTitles, test.title].filter(Boolean).join(' > ');
      if (test.status !== 'failed') {
        found.test(test.status === 'passed' ? 'passed' : 'skipped', { name, path });
        continue;
      }
      const text = stripVTControlCharacters(test.failureMessages?.[0] ?? '');
      const kind = ASSERTION.test(text)
        ? 'assertion'
        : /timeout of|timed out/.test(firstLine(text))
          ? 'unknown'
          : 'panic';
      found.failedTest({ name, kind, path, line: lineIn(text, path) }, text);
    }
    if (status === 'failed' && !assertionResults.some((test) => test.status === 'failed')) {
      const text = stripVTControlCharacters(message).replace(/^\s*● Test suite failed to run/, '');
      found.diagnostic({ severity: 'error', path, message: errorLine(text) }, fromError(text));
    }
  }
}

export async function readNodeTest(report: string, { found }: StepContext): Promise<void> {
  found.count();
  for await (const json of (await open(report)).readLines()) {
    const { outcome, type, name, file: path, line, failureType, explanation = '' } = JSON.parse(json) as NodeTestLine;
    if (type === 'test' && outcome !== 'failed') found.test(outcome, { name, path });
    if (outcome !== 'failed') continue;
    if (type === 'test') {
      const kind = ASSERTION.test(explanation) ? 'assertion' : failureType === 'testCodeFailure' ? 'panic' : 'unknown';
      found.failedTest({ name, kind, path, line }, explanation);
    } else if (failureType !== 'subtestsFailed') {
      found.diagnostic({ severity: 'error', path, message: errorLine(explanation) }, explanation);
    }
  }
}

type EslintReport = {
  filePath: string;
  messages: { ruleId: string | null; severity: number; message: string; line?: number; column?: number }[];
}[];

export async function readEslint(report: string, { found, log }: StepContext): Promise<void> {
  for (const { filePath: path, messages } of JSON.parse(await readReport(report)) as EslintReport) {
    for (const { ruleId, severity, message, line, column } of messages) {
      const code = ruleId ?? undefined;
      log(found.diagnostic({ severity: severity === 2 ? 'error' : 'warning', path, line, column, code, message }));
    }
  }
}

function lineIn(stack: string, path: string): number | undefined {
  return optionalNumber(/^\d+/.exec(stack.split(`${path}:`)[1] ?? '')?.[0]);
}

/** Jest puts a screen of general advice before a syntax error. */
function fromError(text: string): string {
  return text.split(/^ *Details:$/m).at(-1) ?? text;
}

function errorLine(text: string): string {
  return /\b\w*Error\b[ \w[\]]{0,40}: .*/.exec(fromError(text))?.[0] ?? firstLine(text);
}
