import { readdir, stat } from 'node:fs/promises';
import { basename, join } from 'node:path';
import type { StepFindings } from '../findings.js';
import { wholeCause } from './cause.js';
import { firstLine, optionalNumber, readReport } from './format.js';

/** File times come from a coarser clock than `Date.now()`. */
const CLOCK_SLACK_MS = 20;
/** How Java and Python print an object that has no text of its own. */
const ADDRESS = /(?<=[\w;])@[\da-f]{5,8}\b|\$\$Lambda[$\d]*\/0x[\da-f]+| at 0x[\da-f]+/g;

interface Problem {
  message?: string;
  type?: string;
  text?: string;
}

export interface TestCase {
  name?: string;
  classname?: string;
  file?: string;
  line?: string;
  status?: string;
  failure?: Problem[];
  error?: Problem[];
  skipped?: Problem[];
  'system-out'?: Problem[];
}

interface Suite {
  name?: string;
  testsuites?: Suite[];
  testsuite?: Suite[];
  testcase?: TestCase[];
  /** Children of these names are failures outside any test. */
  failure?: Problem[] | string;
  error?: Problem[] | string;
}

/** Nothing for XML of another kind. A file that is empty or cut short is an error. */
export async function readTestCases(path: string): Promise<TestCase[] | undefined> {
  const xml = await readReport(path);
  if (!xml.trim()) throw new Error(`${basename(path)} is empty`);
  const { XMLParser } = await import('fast-xml-parser');
  const parser = new XMLParser({
    ignoreAttributes: false,
    attributeNamePrefix: '',
    textNodeName: 'text',
    alwaysCreateTextNode: true,
    parseTagValue: false,
    // oxlint-disable-next-line typescript/no-deprecated -- It decodes &#10;. Its successor is another package.
    htmlEntities: true,
    processEntities: { maxTotalExpansions: Infinity },
    isArray: (_name, _path, _isLeaf, isAttribute) => !isAttribute,
  });
  // oxlint-disable-next-line typescript/no-deprecated -- Unvalidated, a report that was cut short would pass.
  const document = parser.parse(xml, true) as Suite;
  return (document.testsuites ?? document.testsuite) ? casesOf(document) : undefined;
}

function casesOf({ name, testsuites = [], testsuite = [], testcase = [], failure, error }: Suite): TestCase[] {
  const own = [failure, error].flatMap((problems) => (Array.isArray(problems) ? { name, error: problems } : []));
  return [testcase, own, ...[...testsuites, ...testsuite].map(casesOf)].flat();
}

export function problemOf({ failure, error }: TestCase): Problem | undefined {
  return failure?.[0] ?? error?.[0];
}

export function recordCase(test: TestCase, found: StepFindings): void {
  const name = [test.classname, test.name].filter(Boolean).join(' > ').replace(ADDRESS, '');
  const path = test.file;
  const problem = problemOf(test);
  if (!problem) {
    const isSkipped = test.skipped !== undefined || /^(notrun|disabled|skipped)$/.test(test.status ?? '');
    found.test(isSkipped ? 'skipped' : 'passed', { name, path });
    return;
  }
  const said = [...(test.failure ?? []), ...(test.error ?? [])].map(({ message = '', text = '' }) =>
    text.includes(firstLine(message)) ? text : `${message}\n${text}`,
  );
  // Quoted source changes with the code around it.
  const cause = wholeCause(
    said
      .join('\n')
      .replace(ADDRESS, '')
      .replace(/^[> \t]*\d*[ \t]*\|.*/gm, ''),
  );
  const kind = test.failure ? 'assertion' : 'panic';
  found.failedTest({ name, kind, path, line: optionalNumber(test.line), cause }, problem.text || problem.message);
}

/** This file, or the XML files in this folder, as far as they were written after a step started. */
export async function xmlSince(path: string, startedAt: number): Promise<string[]> {
  const stats = await stat(path).catch(() => undefined);
  // A program can set the time of modification to the future, but not the time of the last change.
  if (!stats?.isDirectory())
    return stats && Math.min(stats.mtimeMs, stats.ctimeMs) >= startedAt - CLOCK_SLACK_MS ? [path] : [];
  const names = (await readdir(path)).filter((name) => name.endsWith('.xml')).sort();
  return (await Promise.all(names.map((name) => xmlSince(join(path, name), startedAt)))).flat();
}
