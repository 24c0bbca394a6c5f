// The program that a check's job runs. It is a process of its own, so that reading a tool's output never holds up the
// runner, and a result is complete on disk even if the runner is down when the check ends.
import type { StepResult } from '@farhand/protocol';
import { existsSync } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { DriverReport } from '../mask-report.js';
import type { StepRecord } from './details.js';
import { Findings } from './findings.js';
import { DETAILS_FILE, PLAN_FILE, type Plan, REPORT_FILE, SETTING_FILE, type Setting, type Step } from './plan.js';
import { runStep } from './run-step.js';
import { endProcessesOfOverlay, enterView } from './view.js';

const [scratch = ''] = process.argv.slice(2);
const read = async <Content>(name: string): Promise<Content> =>
  JSON.parse(await readFile(join(scratch, name), 'utf8')) as Content;
const plan = await read<Plan>(PLAN_FILE);
const setting = existsSync(join(scratch, SETTING_FILE)) ? await read<Setting>(SETTING_FILE) : { changes: [] };
const stop = new AbortController();
// The whole process group gets the signal. The driver outlives its tool to report how far it got.
process.on('SIGTERM', () => stop.abort());

if (setting.view) console.log(`\n== ${setting.view.title}`);
const view = setting.view && enterView(plan.root, setting.view, scratch);
const root = view?.root ?? plan.root;
if (root !== plan.root) Object.assign(process.env, relocated({ ...process.env }));

const findings = new Findings(root, plan.root);
const results: StepResult[] = [];
const records: StepRecord[] = [];
let status = 0;
for (const [index, planned] of plan.steps.entries()) {
  if (stop.signal.aborted) break;
  if (view?.doubt !== undefined) {
    records.push({ outcome: 'unavailable', doubt: view.doubt, tests: [], errors: [] });
    continue;
  }
  const step: Step = { ...relocated(planned), ...setting.changes[index] };
  const { check, command, selection } = planned;
  if (plan.steps.length > 1) console.log(`== ${check.dir}: ${command}`);
  const { exitCode, details, ...ending } = await runStep(step, join(scratch, `step-${index}`), findings, stop.signal);
  const { outcome, tests: counts, problem } = ending;
  results.push({ check, selection, ...ending });
  records.push({ tests: [], errors: [], ...details, outcome, counts, problem });
  if (outcome !== 'passed' && outcome !== 'zero_tests') status ||= exitCode || 1;
}
if (view && root === plan.root) endProcessesOfOverlay();

const shortfall = status === 0 ? shortfallOf(results, plan) : undefined;
const { diagnostics, failedTests, totals, excerpt } = view ? new Findings(root) : findings;
const report: DriverReport = {
  version: 1,
  root: plan.root,
  // What fails on other source is no failure of the job.
  steps: view ? [] : shortfall ? results.map((result) => ({ ...result, outcome: 'zero_tests' })) : results,
  ...{ shortfall, diagnostics, failedTests, totals, excerpt },
};
await writeFile(join(scratch, DETAILS_FILE), JSON.stringify(records));
await writeFile(join(scratch, REPORT_FILE), JSON.stringify(report));
// Something that a test left running may hold a pipe open, so the event loop cannot be left to drain.
process.stdout.write('', () => process.exit(view ? 0 : status));

/** With the copy in place of the folder, wherever a path is or begins with that. */
function relocated<Value>(value: Value): Value {
  if (root === plan.root) return value;
  const move = (text: string): string =>
    text.split(plan.root).reduce((moved, rest) => moved + (/^[\p{L}\p{N}_.-]/u.test(rest) ? plan.root : root) + rest);
  return JSON.parse(JSON.stringify(value), (_, item: unknown) =>
    typeof item === 'string' ? move(item) : item,
  ) as Value;
}

function shortfallOf(all: StepResult[], { requireTests, minTests = 0 }: Plan): string | undefined {
  const counted = all.reduce((sum, { tests }) => sum + (tests?.passed ?? 0), 0);
  const unknown = all.some(({ tests }) => !tests);
  if (counted < minTests) {
    return unknown
      ? `The test runner gave no counts, so min_tests=${minTests} cannot be shown.`
      : `${counted} of the ${minTests} tests asked for ran.`;
  }
  if (!requireTests || all.some(({ outcome }) => outcome === 'passed')) return undefined;
  return all.find(({ problem }) => problem)?.problem ?? 'No test ran.';
}
