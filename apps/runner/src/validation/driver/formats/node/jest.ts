import { readFile } from 'node:fs/promises';
import { readReport } from '../format.js';
import type { IstanbulMap } from './coverage.js';
import { cutShort, reportEarlyEnd, reportError, reportFailure } from './failures.js';
import { noteRun } from './results.js';
import type { Companion, Tool } from './tool.js';

interface JestReport {
  testResults: {
    name: string;
    status: string;
    message?: string;
    assertionResults: { ancestorTitles: string[]; title: string; status: string; failureMessages?: string[] | null }[];
  }[];
  coverageMap?: IstanbulMap;
}

interface JestConfigs {
  globalConfig: { collectCoverage: boolean; rootDir: string; reporters?: unknown[] };
  configs: { rootDir: string }[];
}

/** Jest may run tests in its own process, which they can end. This keeps the names of the files that are under way. */
const jestReporter: Companion = (require, { report }) => {
  const { writeFileSync } = require('node:fs') as typeof import('node:fs');
  const running = new Set<string>();
  process.on('exit', () => writeFileSync(`${report}.running`, [...running].join('\n')));
  return class {
    onTestStart({ path }: { path: string }): void {
      running.add(path);
    }
    onTestResult({ path }: { path: string }): void {
      running.delete(path);
    }
  };
};

export const jest: Tool = {
  programs: ['jest'],
  uncovered: true,
  companions: { jestReporter },

  intercept: ({ require, without, setArguments, companion, report, pattern, targets, measure }) => {
    const given = process.argv.slice(2);
    if (given.some((arg) => /^(--(clear-?cache|list-?tests|show-?config|version|help|init)|-[vh])$/i.test(arg))) return;
    const { writeFileSync, realpathSync } = require('node:fs') as typeof import('node:fs');
    const paths = require('node:path') as typeof import('node:path');
    const { createRequire } = require('node:module') as typeof import('node:module');
    const literal = (path: string): string => path.replace(/[^\w/-]/g, '\\$&');
    writeFileSync(report, '');
    const args = without(
      given,
      /^(--(watch(-?[aA]ll)?|json|ci|update-?[sS]napshot|pass-?[wW]ith-?[nN]o-?[tT]ests|only-?([cC]hanged|[fF]ailures)|last-?[cC]ommit|changed-?[fF]iles-?[wW]ith-?[aA]ncestor|all)|-[uof])$/,
      /^--(output-?file|coverage-?directory|changed-?since)$/i,
      [/^(--bail|-b)$/, /^(\d+|true|false)$/],
    );
    setArguments(args, [
      ...['--json', `--outputFile=${report}`, `--coverageDirectory=${report}.coverage`, '--passWithNoTests', '--ci'],
      ...['--all', ...(pattern === undefined ? [] : [`--testNamePattern=${pattern}`])],
      ...targets.map((path) => `^${literal(path)}$`),
    ]);

    // Only the settings as Jest has resolved them show whether the project asks for coverage itself.
    const adjusted = ({ globalConfig, configs }: JestConfigs): object => {
      const globs = configs.flatMap(({ rootDir }) => measure.map((path) => paths.relative(rootDir, path)));
      const coverage = {
        collectCoverage: true,
        coverageProvider: 'v8',
        collectCoverageFrom: globs.map((path) => path.replace(/[^\w/.-]/g, '\\$&')),
        coverageReporters: [],
        coverageThreshold: undefined,
      };
      return Object.freeze({
        ...globalConfig,
        ...(measure.length > 0 && !globalConfig.collectCoverage && coverage),
        bail: 0,
        reporters: [...(globalConfig.reporters ?? [['default', {}]]), [companion('jestReporter'), {}]],
      });
    };
    try {
      const core = ['jest-cli', '@jest/core'].reduce(
        (from, name) => createRequire(from).resolve(name),
        realpathSync(process.argv[1] ?? ''),
      );
      const config = createRequire(core)('jest-config') as { readConfigs: (...args: unknown[]) => unknown };
      const { readConfigs } = config;
      const adjust = (read: unknown): object => ({ ...(read as object), globalConfig: adjusted(read as JestConfigs) });
      config.readConfigs = (...values) => {
        const read = readConfigs(...values);
        return read instanceof Promise ? read.then(adjust) : adjust(read);
      };
    } catch {
      // A Jest that is laid out otherwise still gives its report.
    }
  },

  async read(report, { found, coverage }) {
    const json = await readReport(report);
    if (json === '') {
      const running = await readFile(`${report}.running`, 'utf8').catch(() => '');
      for (const path of running.split('\n').filter(Boolean)) reportEarlyEnd(path, found);
      throw cutShort('Jest');
    }
    const { testResults, coverageMap } = JSON.parse(json) as JestReport;
    noteRun(found, true);
    for (const { name: path, status, message = '', assertionResults } of testResults) {
      for (const test of assertionResults) {
        const name = [...test.ancestorTitles, test.title].filter(Boolean).join(' > ');
        if (test.status !== 'failed') found.test(test.status === 'passed' ? 'passed' : 'skipped', { name, path });
        else reportFailure({ name, path, explanation: test.failureMessages?.join('\n') ?? '' }, found);
      }
      // Jest puts a screen of general advice before a syntax error.
      if (status === 'failed' && !assertionResults.some((test) => test.status === 'failed'))
        reportError(path, message.split(/^ *Details:$|Test suite failed to run.*/m).at(-1) ?? '', found);
    }
    coverage.addIstanbul(coverageMap);
  },
};
