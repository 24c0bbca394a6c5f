import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { type Format, optionalNumber } from './format.js';
import { countCase, problemOf, readTestCases } from './junit.js';

/** File times come from a coarser clock than `Date.now()`. */
const CLOCK_SLACK_MS = 20;

/** A command from the project's checks file. Its JUnit XML counts only if this run wrote it. */
export const declared: Format = {
  read: ({ step, reports, startedAt, found }) => ({
    async finish() {
      const files = await xmlSince(step.junit ?? reports, startedAt - CLOCK_SLACK_MS);
      for (const file of files) {
        const cases = await readTestCases(file);
        if (!cases) continue;
        found.count();
        for (const test of cases) {
          countCase(test, found);
          const problem = problemOf(test);
          if (!problem) continue;
          const name = [test.classname, test.name].filter(Boolean).join(' > ');
          const place = { path: test.file, line: optionalNumber(test.line) };
          found.failedTest(
            { name, kind: test.failure ? 'assertion' : 'panic', ...place },
            problem.text || problem.message,
          );
        }
      }
      if ((step.junit ?? files[0]) && !found.tests) throw new Error('this run wrote no JUnit XML at the declared path');
    },
  }),
};

async function xmlSince(path: string, since: number): Promise<string[]> {
  const stats = await stat(path).catch(() => undefined);
  if (!stats?.isDirectory()) return stats && stats.mtimeMs >= since ? [path] : [];
  const names = (await readdir(path)).filter((name) => name.endsWith('.xml')).sort();
  return (await Promise.all(names.map((name) => xmlSince(join(path, name), since)))).flat();
}
