import { readReport } from '../format.js';
import type { IstanbulMap } from './coverage.js';
import { type ResultLine, readResults } from './results.js';
import type { Companion, Tool } from './tool.js';

interface VitestError {
  name?: string;
  message?: string;
  stack?: string;
  actual?: unknown;
  expected?: unknown;
  VITEST_TEST_PATH?: string;
}

interface Task {
  name: string;
  mode: string;
  filepath?: string;
  tasks?: Task[];
  result?: { state: string; errors?: VitestError[] };
}

interface VitestConfig {
  root: string;
  bail?: number;
  changed?: unknown;
  isolate?: boolean;
  poolOptions?: Record<string, { isolate?: boolean; singleThread?: boolean; singleFork?: boolean } | undefined>;
  snapshotOptions?: object;
  coverage: object;
}

interface Vitest {
  config: VitestConfig;
  projects: { config: VitestConfig }[];
  vite?: { config: { test?: { coverage?: { enabled?: boolean } } } };
  server?: Vitest['vite'];
}

/** Vitest's own JSON shortens the values that differ, and leaves out what fails in a hook or outside any test. */
const vitestReporter: Companion = (require, { report, measure }) => {
  const { writeFileSync } = require('node:fs') as typeof import('node:fs');
  const paths = require('node:path') as typeof import('node:path');
  const lines: ResultLine[] = [];
  let isolated = false;

  const explain = (errors: VitestError[]): string =>
    errors
      .map(({ name = 'Error', message = '', stack }) =>
        stack?.includes(message) ? stack : `${name}: ${message}\n${stack ?? ''}`,
      )
      .join('\n');
  /** Says whether the task got to its end. */
  const visit = ({ mode, tasks, result }: Task, titles: string[], path?: string): boolean => {
    const [name, errors, state] = [titles.join(' > '), result?.errors ?? [], result?.state ?? mode];
    const isOver = state !== 'run' && state !== 'queued';
    if (tasks) {
      if (state === 'fail' && errors.length > 0)
        lines.push({ type: 'error', path, where: name || undefined, explanation: explain(errors) });
      const ends = tasks.map((task) => visit(task, [...titles, task.name], path));
      return isOver && (errors.length > 0 || state !== 'pass' || ends.every(Boolean));
    }
    const values = JSON.stringify(errors.map(({ actual, expected }) => [actual, expected]));
    if (state === 'fail') lines.push({ type: 'failed', name, path, explanation: explain(errors), values });
    else lines.push({ type: state === 'pass' ? 'passed' : 'skipped', name, path });
    return isOver;
  };

  return class {
    onInit(vitest: Vitest): void {
      const configs = vitest.projects.map(({ config }) => config);
      isolated = configs.every(
        ({ isolate, poolOptions = {} }) =>
          isolate !== false &&
          Object.values(poolOptions).every(
            (pool) => pool?.isolate !== false && !pool?.singleThread && !pool?.singleFork,
          ),
      );
      for (const config of [vitest.config, ...configs]) {
        Object.assign(config, { bail: 0, changed: false });
        Object.assign(config.snapshotOptions ?? {}, { updateSnapshot: 'none' });
      }
      if (!process.env.FARHAND_MEASURING || (vitest.vite ?? vitest.server)?.config.test?.coverage?.enabled) return;
      const include = measure.map((path) => paths.relative(vitest.config.root, path).replace(/[^\w/.-]/g, '\\$&'));
      Object.assign(vitest.config.coverage, { include, exclude: [], reporter: [], thresholds: undefined });
    }

    onCoverage(map: unknown): void {
      if (measure.length > 0) writeFileSync(`${report}.map`, JSON.stringify(map));
    }

    onTestRunEnd(modules: { task: Task }[], errors: VitestError[]): void {
      this.onFinished(
        modules.map(({ task }) => task),
        errors,
      );
    }

    /** What versions before the third call. */
    onFinished(files: Task[] = [], errors: VitestError[] = [], map?: unknown): void {
      if (map) this.onCoverage(map);
      lines.length = 0;
      for (const file of files) if (!visit(file, [], file.filepath)) lines.push({ type: 'early', path: file.filepath });
      for (const error of errors)
        lines.push({ type: 'error', path: error.VITEST_TEST_PATH, explanation: explain([error]) });
      lines.push({ type: 'end', isolated });
      writeFileSync(report, lines.map((line) => `${JSON.stringify(line)}\n`).join(''));
    }
  };
};

export const vitest: Tool = {
  programs: ['vitest'],
  uncovered: true,
  companions: { vitestReporter },

  intercept: ({ require, without, setArguments, companion, report, pattern, targets, measure }) => {
    const given = process.argv.slice(2);
    const isQuestion = given.some((arg) => /^(--(version|help|clearCache)|-[vh])$/.test(arg));
    if (isQuestion || /^(list|init|bench)$/.test(given[0] ?? '')) return;
    const { writeFileSync, realpathSync } = require('node:fs') as typeof import('node:fs');
    const { createRequire } = require('node:module') as typeof import('node:module');
    const versionOf = (name: string): string | undefined => {
      try {
        return (createRequire(realpathSync(process.argv[1] ?? ''))(`${name}/package.json`) as { version: string })
          .version;
      } catch {
        return undefined;
      }
    };

    const covering = given.some((arg) => /^--coverage(\.enabled)?(=true)?$/.test(arg)) ? ['--coverage.enabled'] : [];
    // A provider that is absent or of another version fails the run, and so does V8's in most browsers.
    if (measure.length > 0 && !given.some((arg) => /^--(no-)?coverage/.test(arg)) && !versionOf('@vitest/browser')) {
      const own = versionOf('vitest') ?? '';
      const providers = ['v8', 'istanbul'].filter((name) => versionOf(`@vitest/coverage-${name}`) === own);
      if (providers.length === 1) covering.push(`--coverage.provider=${providers.join()}`);
      if (providers.length > 0) covering.push('--coverage.enabled', '--coverage.reportOnFailure');
      if (providers.length > 0) process.env.FARHAND_MEASURING = 'true';
    }
    writeFileSync(report, '');
    const kept = without(
      given,
      /^(--(watch|run|coverage(\.enabled)?|passWithNoTests)|-w)$/,
      /^--(reporter|bail|outputFile(\.\w+)?)$/,
      [/^(--update|-u)$/, /^(true|false|new|all|none)$/],
    );
    setArguments(without(kept, /^$/, undefined, [/^--changed$/, /^[^-]/]), [
      ...['--run', '--reporter=default', `--reporter=${companion('vitestReporter', 'mjs')}`, '--passWithNoTests'],
      ...[...covering, `--coverage.reportsDirectory=${report}.coverage`],
      ...[...(pattern === undefined ? [] : [`--testNamePattern=${pattern}`]), ...targets],
    ]);
  },

  async read(report, { found, coverage }) {
    await readResults('Vitest', report, found);
    const map = await readReport(`${report}.map`).catch(() => undefined);
    coverage.addIstanbul(map ? (JSON.parse(map) as IstanbulMap) : undefined);
  },
};
