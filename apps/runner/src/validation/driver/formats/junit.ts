import type { StepFindings } from '../findings.js';
import { readReport } from './format.js';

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
  failure?: Problem[];
  error?: Problem[];
  skipped?: unknown[];
}

interface Suite {
  testsuites?: Suite[];
  testsuite?: Suite[];
  testcase?: TestCase[];
}

/** Nothing for XML of another kind. */
export async function readTestCases(path: string): Promise<TestCase[] | undefined> {
  const { XMLParser } = await import('fast-xml-parser');
  const parser = new XMLParser({
    ignoreAttributes: false,
    attributeNamePrefix: '',
    textNodeName: 'text',
    alwaysCreateTextNode: true,
    parseTagValue: false,
    // eslint-disable-next-line @typescript-eslint/no-deprecated -- It decodes &#10;. Its successor is another package.
    htmlEntities: true,
    processEntities: { maxTotalExpansions: Infinity },
    isArray: (_name, _path, _isLeaf, isAttribute) => !isAttribute,
  });
  // eslint-disable-next-line @typescript-eslint/no-deprecated -- Unvalidated, a report that was cut short would pass.
  const document = parser.parse(await readReport(path), true) as Suite;
  return (document.testsuites ?? document.testsuite) ? casesOf(document) : undefined;
}

function casesOf({ testsuites = [], testsuite = [], testcase = [] }: Suite): TestCase[] {
  return [testcase, ...[...testsuites, ...testsuite].map(casesOf)].flat();
}

export function problemOf({ failure, error }: TestCase): Problem | undefined {
  return failure?.[0] ?? error?.[0];
}

export function countCase(test: TestCase, found: StepFindings): void {
  if (!problemOf(test)) found.count({ [test.skipped ? 'skipped' : 'passed']: 1 });
}
