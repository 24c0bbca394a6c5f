// Both functions are written out as source and run in the project's own Node, so each must stand alone.

export interface PreloadSettings {
  reports: string;
  /** The option that loads this code, as it appears in NODE_OPTIONS. */
  option: string;
  /** A regular expression for test names. */
  pattern?: string;
  /** Absolute paths of test files. */
  targets: string[];
}

/**
 * Runs first in every Node process of a package script. In the one that is a known tool, it asks for a machine-readable
 * report, however many scripts and wrappers lie between. It then steps aside, so tools that tests start are not counted.
 */
export function preload(require: NodeJS.Require, { reports, option, pattern, targets }: PreloadSettings): void {
  const entry = process.argv[1] ?? '';
  const runsTests = process.execArgv.includes('--test') && !process.env.NODE_TEST_CONTEXT;
  const tool = runsTests
    ? 'node'
    : /\/(?:\.bin|bin|vitest)\/_?(jest|vitest|eslint|mocha|ava|jasmine|tap|playwright)(?:\.[cm]?js)?$/.exec(entry)?.[1];
  if (!tool) return;
  process.env.NODE_OPTIONS = process.env.NODE_OPTIONS?.replace(option, '');
  const report = `${reports}/${Date.now()}-${process.pid}.${tool}`;

  const without = (args: string[], switches: RegExp, valued: RegExp): string[] =>
    args.filter((arg, at) => {
      const name = arg.split('=')[0] ?? '';
      return !switches.test(name) && !valued.test(name) && !valued.test(args[at - 1] ?? '');
    });
  const rewrite = (switches: RegExp, valued: RegExp, added: string[]): void => {
    const args = without(process.argv.splice(2), switches, valued);
    args.splice(args.includes('--') ? args.indexOf('--') : args.length, 0, ...added);
    process.argv.push(...args);
  };
  const named = (flag: string): string[] => (pattern === undefined ? [] : [`${flag}=${pattern}`]);

  if (tool === 'eslint') {
    rewrite(/^--(fix|cache)$/, /^(-f|--format|-o|--output-file|--fix-type)$/, ['--format=json', '-o', report]);
  } else if (tool === 'jest') {
    // Jest runs tests in its own process, which they can end. The mark shows that a report is due.
    if (!process.argv.some((arg) => /^(--(clear-?cache|list-?tests|show-?config|version|help)|-[vh])$/i.test(arg)))
      (require('node:fs') as typeof import('node:fs')).writeFileSync(`${report}.due`, '');
    rewrite(/^(--(watch|watchAll|json|ci|updateSnapshot|passWithNoTests)|-u)$/, /^--(outputFile|coverageDirectory)$/, [
      ...['--json', `--outputFile=${report}`, `--coverageDirectory=${reports}/coverage`, '--passWithNoTests', '--ci'],
      ...named('--testNamePattern'),
      ...targets.map((path) => `^${path.replace(/[^\w/-]/g, '\\$&')}$`),
    ]);
  } else if (tool === 'vitest') {
    const covering = process.argv.includes('--coverage') ? ['--coverage.enabled'] : [];
    rewrite(/^(--(watch|run|update|coverage|passWithNoTests)|-[uw])$/, /^--(reporter|outputFile(\.\w+)?)$/, [
      ...['--run', '--reporter=default', '--reporter=json', `--outputFile.json=${report}`, '--passWithNoTests'],
      ...[...covering, `--coverage.reportsDirectory=${reports}/coverage`, ...named('--testNamePattern'), ...targets],
    ]);
  } else if (tool === 'node') {
    // Node has read its own options by now, so it has to start again.
    const { spawnSync } = require('node:child_process') as typeof import('node:child_process');
    const args = [
      ...without(process.execArgv, /^--(watch|test-update-snapshots)$/, /^--test-reporter(-destination)?$/),
      ...['--test-reporter=spec', '--test-reporter-destination=stdout'],
      ...[`--test-reporter=${reports}/reporter.cjs`, `--test-reporter-destination=${report}`],
      ...named('--test-name-pattern'),
      ...(targets.length > 0 ? targets : process.argv.slice(1)),
    ];
    process.exit(spawnSync(process.execPath, args, { stdio: 'inherit' }).status ?? 1);
  }
}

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

export interface NodeTestLine {
  outcome: 'passed' | 'failed' | 'skipped';
  /** `file` is how Node reports a file that has no tests, or that failed outside them. */
  type: 'test' | 'suite' | 'file';
  name: string;
  file?: string;
  line?: number;
  failureType?: string;
  explanation?: string;
}

/** A reporter for `node --test` that writes one `NodeTestLine` for each result. */
export async function* reporter(events: AsyncIterable<TestEvent>): AsyncGenerator<string> {
  const stderr = new Map<string, string>();
  const names: string[] = [];
  for await (const { type: event, data } of events) {
    const { name, nesting, file = '', line, details } = data;
    // Versions differ in whether they give a file's path as absolute.
    const key = file.slice(file.lastIndexOf('/') + 1);
    if (event === 'test:stderr') stderr.set(key, `${stderr.get(key) ?? ''}${data.message ?? ''}`.slice(-4000));
    if (event === 'test:start') names.splice(nesting, Infinity, name);
    if (event !== 'test:pass' && event !== 'test:fail') continue;

    const isFile = nesting === 0 && /\.[cm]?[jt]sx?$/.test(name) && file.endsWith(name) && (line ?? 1) === 1;
    const cause: unknown = details?.error?.cause ?? details?.error;
    const thrown = (cause as Partial<Error> | undefined)?.stack ?? String(cause);
    const ignored = data.skip !== undefined || data.todo !== undefined;
    const result: NodeTestLine = {
      outcome: ignored ? 'skipped' : event === 'test:pass' ? 'passed' : 'failed',
      type: details?.type === 'suite' ? 'suite' : isFile ? 'file' : 'test',
      name: [...names.slice(0, nesting), name].join(' > '),
      file,
      line,
      failureType: details?.error?.failureType,
      explanation: details?.error && ((isFile && stderr.get(key)) || thrown).slice(0, 4000),
    };
    yield `${JSON.stringify(result)}\n`;
  }
}
