import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { StepFindings } from '../findings.js';
import { type Format, firstLine, jsonLine, optionalNumber, unreported } from './format.js';
import { type TestCase, countCase, problemOf, readTestCases } from './junit.js';

const CONTEXT_LINES = 7;
const CHAINED = /^(?:During handling of the above exception|The above exception was the direct cause).*:$/m;

export const pytest: Format = {
  missing: /: No module named pytest$/,
  noTestsExit: 5,
  read: ({ reports, found }) => ({
    async finish(exitCode) {
      const report = join(reports, 'junit.xml');
      if (!existsSync(report)) {
        unreported('pytest', exitCode, found);
        return;
      }
      const cases = (await readTestCases(report)) ?? [];
      found.count();
      for (const test of cases) {
        if (problemOf(test)?.message === 'collection failure') collectionError(test, found);
        else pytestCase(test, found);
      }
    },
  }),
};

function pytestCase(test: TestCase, found: StepFindings): void {
  countCase(test, found);
  const problem = problemOf(test);
  if (!problem) return;
  const { message = '', text = message } = problem;
  const module = test.file?.replace(/\.py$/, '').replaceAll('/', '.') ?? '';
  const owner = test.classname?.startsWith(module) ? test.classname.slice(module.length + 1) : test.classname;
  const name = [owner, test.name].filter(Boolean).join('::');
  const kind = /^(assert|AssertionError|Failed:)/.test(message) ? 'assertion' : 'panic';
  // pytest counts lines from zero.
  const line = test.line === undefined ? undefined : Number(test.line) + 1;
  // Of chained exceptions, the last failed the test. Its traceback ends with the error, whose first lines say the most.
  const traceback = text.split(CHAINED).at(-1) ?? text;
  const errorAt = Math.max(0, traceback.search(/^E /m));
  const before = traceback.slice(0, errorAt).split('\n').slice(-CONTEXT_LINES);
  found.failedTest({ name, kind, path: test.file, line }, before.join('\n') + traceback.slice(errorAt));
}

/** A file that could not be imported is no failed test. Its traceback's own lines start with `E`. */
function collectionError(test: TestCase, found: StepFindings): void {
  const text = problemOf(test)?.text ?? '';
  const error = text.match(/^E .*/gm) ?? [];
  const [, path = test.file, line] = /^E +File "(.+)", line (\d+)/m.exec(text) ?? [];
  const message = error.at(-1)?.slice(1).trim() ?? firstLine(text);
  found.diagnostic({ severity: 'error', path, line: optionalNumber(line), message }, error.join('\n') || text);
}

interface RuffMessage {
  filename: string;
  code: string | null;
  message: string;
  location?: { row: number; column: number } | null;
}

export const ruff: Format = {
  read: ({ found }) => ({
    line(text) {
      const json = jsonLine(text) as RuffMessage | undefined;
      if (json) {
        const { filename: path, code, message, location } = json;
        const place = { path, line: location?.row, column: location?.column };
        return found.diagnostic({ severity: 'error', ...place, code: code ?? undefined, message });
      }
      // Older versions of `ruff format` ignore the output format.
      const [, path] = /^Would reformat: (.+)/.exec(text) ?? [];
      if (path) found.diagnostic({ severity: 'error', path, message: 'File would be reformatted' });
      return text;
    },
  }),
};

interface MypyMessage {
  file: string;
  line: number;
  column: number;
  severity: string;
  code: string | null;
  message: string;
}

const MYPY_TEXT_ERROR = /^([^:]+):(?:(\d+):)?(?:\d+:)* error: (.+?)(?: {2}\[([\w-]+)\])?$/;

export const mypy: Format = {
  read: ({ found }) => ({
    line(text) {
      const json = jsonLine(text) as MypyMessage | undefined;
      if (!json) {
        // An error that stops mypy, such as one of syntax, can come as text whatever the output format.
        const [, path, line, message, code] = MYPY_TEXT_ERROR.exec(text) ?? [];
        if (message) found.diagnostic({ severity: 'error', path, line: optionalNumber(line), code, message });
        return text;
      }
      const { file: path, line, column, code, message } = json;
      if (json.severity !== 'error') return `${path}:${line}: note: ${message}`;
      // mypy counts columns from zero, and gives -1 for what it does not know.
      const place = { path, line: line > 0 ? line : undefined, column: column >= 0 ? column + 1 : undefined };
      return found.diagnostic({ severity: 'error', ...place, code: code ?? undefined, message });
    },
  }),
};
