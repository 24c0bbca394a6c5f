import { readdir, writeFile } from 'node:fs/promises';
import { basename, extname, join } from 'node:path';
import type { StepFindings } from '../findings.js';
import { type Format, type StepContext, optionalNumber, unreported } from './format.js';
import { type PreloadSettings, preload, reporter } from './node-preload.js';
import { readEslint, readJest, readNodeTest } from './node-reports.js';

const HELD_LINES = 10_000;

const READERS: Partial<Record<string, (report: string, context: StepContext) => Promise<void>>> = {
  '.jest': readJest,
  '.vitest': readJest,
  '.node': readNodeTest,
  '.eslint': readEslint,
};

/** A package script, or a tool from `node_modules`. One script may run several of the tools that this reads. */
export const node: Format = {
  missing:
    /^\S*sh: .*(not found|No such file or directory)$|^Error: Cannot find module '\/.*\/node_modules\/|npx canceled due to missing packages|Network access disabled by the environment|However the current global version of Yarn/,

  async prepare({ step, reports }) {
    const file = join(reports, 'preload.cjs');
    const settings: PreloadSettings = {
      reports,
      option: `--require=${JSON.stringify(file)}`,
      pattern: step.selection?.filter?.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&'),
      targets: step.selection?.targets?.map((target) => join(step.cwd, target)) ?? [],
    };
    await writeFile(file, `(${preload.toString()})(require, ${JSON.stringify(settings)});`);
    await writeFile(join(reports, 'reporter.cjs'), `module.exports = ${reporter.toString()};`);
    return { NODE_OPTIONS: `${settings.option} ${process.env.NODE_OPTIONS ?? ''}` };
  },

  read(context) {
    const { step, reports, found } = context;
    const beforeTests: string[] = [];
    return {
      line(text) {
        if (step.check.action === 'format_check') prettierLine(text, found);
        else if (step.check.action !== 'test') tscLine(text, found);
        else if (text.includes('error TS') && beforeTests.length < HELD_LINES) beforeTests.push(text.slice(0, 2000));
        return text;
      },
      async finish(exitCode) {
        const names = (await readdir(reports)).sort();
        if (names.some((name) => name.endsWith('.jest.due') && !names.includes(basename(name, '.due'))))
          unreported('Jest', exitCode, found);
        for (const name of names) await READERS[extname(name)]?.(join(reports, name), context);
        // Tests may print anything, so such lines are a compiler's only if the script never got as far as its tests.
        if (!found.tests && exitCode !== 0) for (const text of beforeTests) tscLine(text, found);
      },
    };
  },
};

/** `a.ts(1,2): error TS3: …`, or `a.ts:1:2 - error TS3: …` under `pretty`. */
function tscLine(text: string, found: StepFindings): void {
  const [, place = '', code, message] = /^(\S.{0,1000}?(?:: | - ))?error (TS\d+): (.+)/.exec(text) ?? [];
  if (!message) return;
  const [, path, line, column] = /^(.+?)[(:](\d+)[,:](\d+)/.exec(place) ?? [];
  found.diagnostic({
    severity: 'error',
    path,
    line: optionalNumber(line),
    column: optionalNumber(column),
    code,
    message,
  });
}

function prettierLine(text: string, found: StepFindings): void {
  const [, unformatted] = /^\[warn\] (?!Code style issues|Ignored unknown|\S+ is deprecated)(.+)/.exec(text) ?? [];
  if (unformatted) found.diagnostic({ severity: 'error', path: unformatted, message: 'Not formatted' });
  const [, path, message, line, column] = /^\[error\] (.{1,1000}?): (\w*Error: .+) \((\d+):(\d+)\)$/.exec(text) ?? [];
  if (message) found.diagnostic({ severity: 'error', path, line: Number(line), column: Number(column), message });
}
