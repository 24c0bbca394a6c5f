import { readFile, readdir } from 'node:fs/promises';
import { basename, dirname, join, relative } from 'node:path';
import { isTestPath } from '../../../../files/test-paths.js';
import type { StepFindings } from '../../findings.js';
import { reportEarlyEnd } from './failures.js';
import type { Companion, Tool } from './tool.js';

interface Mark {
  file: string;
  /** Known only if the process ended through `process.exit`. */
  exit?: { code: number; caller?: string; usesRunner: boolean };
}

/** Leaves a mark that only the natural end of a test file's process removes. */
export const guard: Companion = (require, { report }) => {
  const { execArgv, env } = process;
  const { isMainThread } = require('node:worker_threads') as typeof import('node:worker_threads');
  if (!isMainThread || execArgv.includes('--test')) return;
  // What a test forks would inherit the guard.
  const own = execArgv.findIndex((arg) => arg.includes(`${report}.guard`));
  if (execArgv[own]?.startsWith('-')) execArgv.splice(own, 1);
  else if (own !== -1) execArgv.splice(own - 1, 2);
  env.FARHAND_GUARDED = 'true';

  const { writeFileSync, unlinkSync } = require('node:fs') as typeof import('node:fs');
  const [path, file = ''] = [`${report}.${process.pid}.mark`, process.argv[1]];
  const isForced = execArgv.some((arg) => arg.startsWith('--test-force-exit')) || env.NODE_TEST_CONTEXT !== undefined;
  writeFileSync(path, JSON.stringify({ file } satisfies Mark));

  const callers = (): string[] => {
    const kept = Object.getOwnPropertyDescriptors(Error) as PropertyDescriptorMap;
    const holder: { stack?: (string | null)[] } = {};
    Error.stackTraceLimit = 50;
    Error.prepareStackTrace = (_, sites) => sites.map((site) => site.getFileName());
    Error.captureStackTrace(holder);
    const files = (holder.stack ?? []).filter((name) => typeof name === 'string');
    Object.assign(Error, {
      stackTraceLimit: kept.stackTraceLimit?.value as unknown,
      prepareStackTrace: kept.prepareStackTrace?.value as unknown,
    });
    return files;
  };
  const onExit = (code: number): void => {
    const frames = callers();
    const at = frames.indexOf('node:internal/process/per_thread');
    const outer = frames.slice(at + 1).filter((name) => !name.includes('/node_modules/'));
    if (at === -1 || (isForced && outer[0]?.startsWith('node:internal/test_runner/'))) {
      unlinkSync(path);
      return;
    }
    const { moduleLoadList = [] } = process as { moduleLoadList?: string[] };
    const usesRunner = moduleLoadList.includes('NativeModule test');
    const caller = outer.find((name) => !name.startsWith('node:'));
    writeFileSync(path, JSON.stringify({ file, exit: { code, caller, usesRunner } } satisfies Mark));
  };
  // Unlike a listener, this survives a test that removes them all.
  const target = process as { emit: (...args: unknown[]) => boolean };
  const { emit } = target;
  target.emit = function (...args) {
    try {
      if (args[0] === 'exit') onExit(Number(args[1]));
    } catch {
      // With the file system mocked or the mark gone, the mark stays as it is.
    }
    return emit.apply(this, args);
  };
};

/** A file of the project that a script runs with plain `node`. */
export const script: Tool = {
  programs: [],
  delegates: true,
  intercept: ({ require, report, root, companion }) => {
    if (process.env.FARHAND_GUARDED || !/test|spec|e2e/i.test(process.argv[1]?.slice(root.length) ?? '')) return;
    (require('node:fs') as typeof import('node:fs')).writeFileSync(report, '');
    require(companion('guard'));
  },
  async read(report, { step, found }) {
    if (step.check.action !== 'test') return;
    for (const mark of await marksOf(report)) {
      // The script's exit code speaks for the rest, and it may end a server of its own by a signal.
      const isTest = mark.exit?.code === 0 && isTestPath(relative(found.root, mark.file));
      if (isTest && (await endedEarly(mark, found))) reportEarlyEnd(mark.file, found);
    }
  },
};

/** Reports the files of a `node --test` run that ended early, unless they have failed for a known cause. */
export async function readMarks(report: string, found: StepFindings): Promise<void> {
  for (const mark of await marksOf(report)) {
    const isReported = found.details.errors.some(({ path }) => path === relative(found.root, mark.file));
    if (!isReported && (await endedEarly(mark, found))) reportEarlyEnd(mark.file, found);
  }
}

async function marksOf(report: string): Promise<Mark[]> {
  const names = await readdir(dirname(report));
  const own = names.filter((name) => name.startsWith(`${basename(report)}.`) && name.endsWith('.mark'));
  return Promise.all(own.map(async (name) => JSON.parse(await readFile(join(dirname(report), name), 'utf8')) as Mark));
}

/** A plain script may end itself, but the code that it tests may not end it. */
async function endedEarly({ file, exit }: Mark, { root }: StepFindings): Promise<boolean> {
  if (!exit || exit.usesRunner) return true;
  const caller = exit.caller?.startsWith('file:') ? decodeURI(exit.caller.slice('file://'.length)) : exit.caller;
  if (caller && caller !== file && !isTestPath(relative(root, caller))) return true;
  return /(from|require\(|import\()\s*["']node:test["']/.test(await readFile(file, 'utf8').catch(() => ''));
}
