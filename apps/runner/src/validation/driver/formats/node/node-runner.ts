import { guard, readMarks } from './early-exit.js';
import { type ResultLine, readResults } from './results.js';
import type { Companion, Tool } from './tool.js';

interface TestEvent {
  type: string;
  data: {
    name: string;
    nesting: number;
    file?: string;
    line?: number;
    message?: string;
    skip?: unknown;
    todo?: unknown;
    details?: { type?: string; error?: Error & { failureType?: string } };
  };
}

const nodeReporter: Companion = (require) =>
  async function* (events: AsyncIterable<TestEvent>): AsyncGenerator<string> {
    const { inspect } = require('node:util') as typeof import('node:util');
    const { fileURLToPath } = require('node:url') as typeof import('node:url');
    const stderr = new Map<string, string>();
    const names: string[] = [];
    // Under --test-force-exit, Node 20 does not wait for its reporters. Without tests of its own, this process ends anyway.
    const exit = process.exit.bind(process);
    process.exit = ((code) => {
      const isForced = new Error().stack?.split('\n')[2]?.includes('node:internal/test_runner/test:');
      if (!isForced || code !== undefined) exit(code);
      setTimeout(exit, 2000).unref();
    }) as typeof process.exit;
    const json = (line: ResultLine): string => `${JSON.stringify(line)}\n`;

    for await (const { type: event, data } of events) {
      const { nesting, file = '', line, details } = data;
      const path = file.startsWith('file:') ? fileURLToPath(file) : file || undefined;
      // Versions differ in whether they give a file's path as absolute.
      const key = path?.slice(path.lastIndexOf('/') + 1) ?? '';
      if (event === 'test:stderr') stderr.set(key, `${stderr.get(key) ?? ''}${data.message ?? ''}`.slice(-4000));
      if (event === 'test:start') names.splice(nesting, Infinity, data.name);
      if (event !== 'test:pass' && event !== 'test:fail') continue;

      // Node lists a file itself when it has no tests, or has failed outside them.
      const isFile =
        nesting === 0 && /\.[cm]?[jt]sx?$/.test(data.name) && path?.endsWith(data.name) && (line ?? 1) === 1;
      const isTest = !isFile && details?.type !== 'suite';
      const name = [...names.slice(0, nesting), data.name].join(' > ');
      const isIgnored = data.skip !== undefined || data.todo !== undefined;
      if (isIgnored || event === 'test:pass') {
        if (isTest) yield json({ type: isIgnored ? 'skipped' : 'passed', name, path });
        continue;
      }

      const failureType = details?.error?.failureType;
      const cause: unknown = details?.error?.cause ?? details?.error;
      const thrown =
        (cause as Partial<Error> | undefined)?.stack ?? (typeof cause === 'string' ? cause : inspect(cause));
      const explanation = ((isFile && stderr.get(key)) || thrown).slice(0, 8000);
      if (isTest && failureType === 'subtestsFailed') {
        // Node's own words count them, and so would change when one of them is mended.
        yield json({ type: 'failed', name, path, line, kind: 'unknown', explanation: 'A subtest failed' });
      } else if (isTest) {
        const kind = failureType === 'testCodeFailure' || thrown.startsWith('AssertionError') ? undefined : 'unknown';
        const { actual, expected } = Object(cause) as Record<string, unknown>;
        const values = inspect([actual, expected], { depth: 8 }).slice(0, 8000);
        yield json({ type: 'failed', name, path, line, kind, explanation, values });
      } else if (failureType !== 'subtestsFailed') {
        yield json({ type: 'error', path, explanation, where: isFile ? undefined : name });
      }
    }
    const options = [...process.execArgv, process.env.NODE_OPTIONS].join(' ');
    yield json({ type: 'end', isolated: !/test-isolation[= ]none/.test(options) });
  };

/** `node --test`, which the preload knows by that option. */
export const nodeRunner: Tool = {
  programs: [],
  companions: { nodeReporter, guard },
  // Node has read its own options by now, so it has to start again.
  intercept: ({ without, companion, restart, report, pattern, targets }) =>
    restart([
      `--require=${companion('guard')}`,
      ...without(
        process.execArgv,
        /^--(watch|test-update-snapshots)$/,
        /^--test-(reporter(-destination)?|rerun-failures)$/,
      ),
      ...['--test-reporter=spec', '--test-reporter-destination=stdout'],
      ...[`--test-reporter=${companion('nodeReporter')}`, `--test-reporter-destination=${report}`],
      ...(pattern === undefined ? [] : [`--test-name-pattern=${pattern}`]),
      ...(targets.length > 0 ? targets : process.argv.slice(1)),
    ]),
  async read(report, { found }) {
    await readResults('node --test', report, found).finally(() => readMarks(report, found));
  },
};
