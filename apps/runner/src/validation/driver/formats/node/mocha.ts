import { type ResultLine, readResults } from './results.js';
import type { Companion, Tool } from './tool.js';

interface Runnable {
  type?: string;
  file?: string;
  titlePath: () => string[];
}

type MochaError = Partial<Error> & { actual?: unknown; expected?: unknown };

interface Runner {
  on(event: string, listener: (test: Runnable, error?: MochaError) => void): void;
}

interface Mocha {
  files: string[];
  options: { file?: string[]; isWorker?: boolean };
  suite: {
    bail(bail: boolean): void;
    on(event: 'pre-require', listener: (context: unknown, file: string) => void): void;
  };
  loadFiles: (this: Mocha, ...args: unknown[]) => unknown;
  loadFilesAsync?: (this: Mocha, ...args: unknown[]) => Promise<unknown>;
  run: (this: Mocha, ...args: unknown[]) => Runner;
}

/** Mocha requires this before the tests, also in its workers. A reporter would see nothing of a file that fails to load. */
const mochaHook: Companion = (require, { report, pattern, targets }) => {
  const { appendFileSync, realpathSync } = require('node:fs') as typeof import('node:fs');
  const paths = require('node:path') as typeof import('node:path');
  const { inspect } = require('node:util') as typeof import('node:util');
  const { createRequire } = require('node:module') as typeof import('node:module');
  const loaded = createRequire(realpathSync(process.argv[1] ?? ''))('mocha') as { default?: unknown };
  const { prototype } = (loaded.default ?? loaded) as { prototype: Mocha };
  const { loadFiles, loadFilesAsync, run } = prototype;
  const lines: ResultLine[] = [];
  let [isUnderWay, hasBegun] = [false, false];
  let current: string | undefined;
  let main: Mocha | undefined;

  // Lines are held back, because a test may have replaced the file system.
  const flush = (): void =>
    appendFileSync(
      report,
      lines
        .splice(0)
        .map((line) => `${JSON.stringify(line)}\n`)
        .join(''),
    );
  const explain = (error: MochaError = {}): string => {
    const { name = 'Error', message = '', stack = '' } = error;
    return (stack.includes(message) && stack ? stack : `${name}: ${message}\n${stack}`).slice(0, 8000);
  };
  /** Says whether this is the run that the command started, and not one that a test makes. */
  const begin = (mocha: Mocha): boolean => {
    if (isUnderWay) return mocha === main;
    [isUnderWay, hasBegun, main] = [true, true, mocha];
    const filter = pattern === undefined ? {} : { grep: new RegExp(pattern), invert: false };
    Object.assign(mocha.options, { bail: false, dryRun: false, failZero: false, ...filter });
    mocha.suite.bail(false);
    mocha.suite.on('pre-require', (_, file) => (current = paths.resolve(file)));
    // Files given as arguments would only add to those that the settings list.
    const wanted = [...targets, ...(mocha.options.file ?? []).map((file) => paths.resolve(file))];
    if (targets.length > 0) mocha.files = mocha.files.filter((file) => wanted.includes(paths.resolve(file)));
    return true;
  };
  const failToLoad = (mocha: Mocha, error: unknown): never => {
    if (mocha !== main) throw error;
    lines.push({ type: 'error', path: current, explanation: explain(error as MochaError) });
    if (!mocha.options.isWorker) lines.push({ type: 'end', isolated: false, partial: true });
    isUnderWay = false;
    flush();
    throw error;
  };
  const listen = (runner: Runner): void => {
    const place = (test: Runnable): { name: string; path?: string } => ({
      name: test.titlePath().join(' > '),
      path: test.file,
    });
    for (const event of ['test', 'hook']) runner.on(event, ({ file }) => (current = file ?? current));
    runner.on('pass', (test) => lines.push({ type: 'passed', ...place(test) }));
    runner.on('pending', (test) => lines.push({ type: 'skipped', ...place(test) }));
    runner.on('fail', (test, error) => {
      const [{ name, path }, explanation] = [place(test), explain(error)];
      const values = inspect([error?.actual, error?.expected], { depth: 8 }).slice(0, 8000);
      // A hook is named after whichever test came next.
      const where = name.replace(/( hook(: .*?)?) (for|in) ".*"$/, '$1');
      if (test.type === 'test') lines.push({ type: 'failed', name, path, explanation, values });
      else lines.push({ type: 'error', path, where, explanation });
    });
  };

  prototype.loadFiles = function (...args) {
    begin(this);
    try {
      return loadFiles.apply(this, args);
    } catch (error) {
      return failToLoad(this, error);
    }
  };
  if (loadFilesAsync) {
    prototype.loadFilesAsync = function (...args) {
      begin(this);
      return loadFilesAsync.apply(this, args).catch((error: unknown) => failToLoad(this, error));
    };
  }
  prototype.run = function (...args) {
    if (!begin(this)) return run.apply(this, args);
    const runner = run.apply(this, args);
    const { isWorker } = this.options;
    if (!isWorker) listen(runner);
    runner.on('end', () => {
      if (!isWorker) lines.push({ type: 'end', isolated: false });
      isUnderWay = false;
      flush();
    });
    return runner;
  };
  process.on('exit', () => {
    if (isUnderWay) lines.push({ type: 'early', path: current });
    // Mocha fails when it finds no files, which is a gap in the evidence and no failure.
    if (!hasBegun && /\/collect-files\.c?js/.test(new Error().stack ?? '')) {
      lines.push({ type: 'end', isolated: false });
      process.exitCode = 0;
    }
    flush();
  });
};

export const mocha: Tool = {
  programs: ['mocha'],
  companions: { mochaHook },
  intercept: ({ require, without, setArguments, companion, report }) => {
    const given = process.argv.slice(2);
    if (given[0] === 'init' || given.some((arg) => /^(--(version|help|list-\w+)|-[Vh])$/.test(arg))) return;
    (require('node:fs') as typeof import('node:fs')).writeFileSync(report, '');
    const args = without(given, /^(--(watch|bail)|-[wb])$/, /^(--reporter(-options?)?|-[RO])$/);
    setArguments(['--require', companion('mochaHook'), ...args], ['--reporter', 'spec']);
  },
  read: (report, { found }) => readResults('Mocha', report, found),
};
