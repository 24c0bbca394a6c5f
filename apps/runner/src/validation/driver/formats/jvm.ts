import { existsSync } from 'node:fs';
import { readFile, readdir } from 'node:fs/promises';
import { basename, join, resolve } from 'node:path';
import type { StepFindings } from '../findings.js';
import { type StepContext, optionalNumber } from './format.js';
import { type TestCase, problemOf, readTestCases, recordCase } from './junit.js';

const LANGUAGES = { java: 'java', kotlin: 'kt', groovy: 'groovy', scala: 'scala' };
/** javac under Maven, javac by itself, and kotlinc. */
const COMPILER_ERRORS = [
  /^\[ERROR\] (\/.{1,1000}?\.(?:java|groovy)):\[(\d+)(?:,(\d+))?\] (?:error: )?(.+)/,
  /^(\/.{1,1000}?\.java):(\d+):() error: (.+)/,
  /^(?:e:|\[ERROR\]) (?:file:\/\/)?(\/.{1,1000}?\.kts?):(?: \()?(\d+)[:,] ?(\d+)\)?:? (.+)/,
];

export function compilerLine(text: string, found: StepFindings): void {
  const [, path, line, column, message] = COMPILER_ERRORS.map((pattern) => pattern.exec(text)).find(Boolean) ?? [];
  if (message)
    found.diagnostic({ severity: 'error', path, line: optionalNumber(line), column: optionalNumber(column), message });
}

/** Records the tests in one report of the module in this folder. */
export async function readSuite(report: string, module: string, found: StepFindings): Promise<void> {
  const cases = await readTestCases(report);
  if (!cases) throw new Error(`${basename(report)} is no JUnit XML`);
  found.count();
  const sources = new Map<string | undefined, string>();
  for (const test of cases) {
    const file = sources.get(test.classname) ?? sourceOf(test.classname, module) ?? module;
    sources.set(test.classname, file);
    recordCase({ ...test, file, line: lineOf(test, file) }, found);
  }
}

/** Notes that a test process ended while it ran this class, which is in one of these modules. */
export function endedEarly(className: string | undefined, modules: string[], found: StepFindings): void {
  found.details.partial = true;
  const path = modules.map((module) => sourceOf(className, module)).find(Boolean);
  const message = `The tests ended early${className ? ` in ${className}` : ''}. A test may have exited the process.`;
  found.diagnostic({ severity: 'error', path, message });
}

/** Nothing for a class that is not where the conventions put it. */
function sourceOf(className: string | undefined, module: string): string | undefined {
  const stem = (className ?? '').replace(/\$.*/, '').replaceAll('.', '/');
  const candidates = Object.entries(LANGUAGES).flatMap(([language, ending]) =>
    [language, 'java'].map((folder) => join(module, 'src/test', folder, `${stem}.${ending}`)),
  );
  return candidates.find((path) => existsSync(path));
}

function lineOf(test: TestCase, file: string): string | undefined {
  return /^\d+/.exec(problemOf(test)?.text?.split(`(${basename(file)}:`)[1] ?? '')?.[0];
}

/** Whether a wrapper would start without a download. `home` holds the distributions that wrappers have unpacked. */
export async function isUnpacked({ step }: StepContext, properties: string, home: string): Promise<boolean> {
  const text = await readFile(resolve(step.cwd, properties), 'utf8').catch(() => '');
  const [, name] = /^distributionUrl.*\/([^/\s]+?)\.(?:zip|tar\.gz)\s*$/m.exec(text) ?? [];
  if (!name) return false;
  for (const folder of [name, name.replace(/-bin$/, '')].map((one) => join(home, 'wrapper/dists', one))) {
    const paths = await readdir(folder).catch((): string[] => []);
    for (const hash of paths) {
      const entries = await readdir(join(folder, hash), { withFileTypes: true }).catch(() => []);
      if (entries.some((entry) => entry.isDirectory())) return true;
    }
  }
  return false;
}
