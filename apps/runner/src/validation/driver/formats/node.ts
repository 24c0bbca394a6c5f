import { readdir, rm } from 'node:fs/promises';
import { extname, join } from 'node:path';
import type { Format, StepContext } from './format.js';
import { prettierLine, tscLine } from './node/checkers.js';
import { Coverage } from './node/coverage.js';
import { cutShort } from './node/failures.js';
import { prepareLaunch } from './node/launch.js';
import { checkLinks } from './node/links.js';
import { TOOLS } from './node/tools.js';
import { readV8Coverage } from './node/v8-coverage.js';

const HELD_LINES = 10_000;

/** A package script, or a tool from `node_modules`. One script may run several of the tools that this reads. */
export const node: Format = {
  missing:
    /^\S*sh: .*(not found|No such file or directory)$|^Error: Cannot find module '\/.*\/node_modules\/|npx canceled due to missing packages|Network access disabled by the environment|However the current global version of Yarn/,

  prepare: prepareLaunch,

  read(context) {
    const { step, found } = context;
    const beforeTests: string[] = [];
    // A Bun that a script names by its path, or finds in `node_modules`, is not reached through the shim.
    const bun = { started: 0, ended: 0 };
    return {
      line(text) {
        if (step.check.action === 'format_check') prettierLine(text, found);
        else if (step.check.action !== 'test') tscLine(text, found);
        else if (text.includes('error TS') && beforeTests.length < HELD_LINES) beforeTests.push(text.slice(0, 2000));
        if (/^bun test v\d/.test(text)) bun.started++;
        if (/^Ran \d+ tests? across \d+ files?/.test(text)) bun.ended++;
        return text;
      },
      async finish(exitCode) {
        await checkLinks(context);
        await readReports(context);
        if (!found.tests && exitCode === 0 && bun.started > bun.ended) throw cutShort('Bun');
        // Tests may print anything, so such lines are a compiler's only if the script never got as far as its tests.
        if (!found.tests && exitCode !== 0) for (const text of beforeTests) tscLine(text, found);
      },
    };
  },
};

/** One report that cannot be read does not keep the others from being read. */
async function readReports(context: StepContext): Promise<void> {
  const { step, reports, found } = context;
  const measure = step.check.action === 'test' ? (step.measure ?? []) : [];
  const coverage = await Coverage.of(measure, found);
  const problems: unknown[] = [];
  for (const name of (await readdir(reports)).sort()) {
    const tool = TOOLS[extname(name).slice(1)];
    await tool?.read?.(join(reports, name), { ...context, coverage }).catch((error: unknown) => problems.push(error));
  }
  if (measure.length > 0 && problems.length === 0) {
    // Coverage never changes the outcome.
    await readV8Coverage(context, coverage).catch(() => coverage.giveUp());
    coverage.report();
  }
  const raw = (await readdir(reports)).filter((name) => /^v8$|\.(coverage|map)$/.test(name));
  await Promise.all(raw.map((name) => rm(join(reports, name), { recursive: true, force: true })));
  if (problems.length > 0) throw problems[0];
}
