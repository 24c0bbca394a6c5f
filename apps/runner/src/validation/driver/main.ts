// The program that a check's job runs. It is a process of its own, so that reading a tool's output never holds up the
// runner, and a result is complete on disk even if the runner is down when the check ends.
import type { StepResult } from '@farhand/protocol';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { DriverReport } from '../mask-report.js';
import type { StepDetails } from './details.js';
import { Findings } from './findings.js';
import { DETAILS_FILE, PLAN_FILE, type Plan, REPORT_FILE } from './plan.js';
import { runStep } from './run-step.js';

const [scratch = ''] = process.argv.slice(2);
const plan = JSON.parse(await readFile(join(scratch, PLAN_FILE), 'utf8')) as Plan;
const stop = new AbortController();
// The whole process group gets the signal. The driver outlives its tool to report how far it got.
process.on('SIGTERM', () => stop.abort());

const findings = new Findings(plan.root);
const results: StepResult[] = [];
const allDetails: (StepDetails | undefined)[] = [];
let status = 0;
for (const [index, step] of plan.steps.entries()) {
  if (stop.signal.aborted) break;
  const { check, command, selection } = step;
  if (plan.steps.length > 1) console.log(`== ${check.dir}: ${command}`);
  const { exitCode, details, ...ending } = await runStep(step, join(scratch, `step-${index}`), findings, stop.signal);
  results.push({ check, selection, ...ending });
  allDetails.push(details);
  if (ending.outcome !== 'passed' && ending.outcome !== 'zero_tests') status ||= exitCode || 1;
}

const shortfall = status === 0 ? shortfallOf(results, plan) : undefined;
const { diagnostics, failedTests, totals, excerpt } = findings;
const report: DriverReport = {
  version: 1,
  root: plan.root,
  steps: shortfall ? results.map((result) => ({ ...result, outcome: 'zero_tests' })) : results,
  ...{ shortfall, diagnostics, failedTests, totals, excerpt },
};
await writeFile(join(scratch, DETAILS_FILE), JSON.stringify(allDetails));
await writeFile(join(scratch, REPORT_FILE), JSON.stringify(report));

// Something that a test left running may hold a pipe open, so the event loop cannot be left to drain.
process.stdout.write('', () => process.exit(status));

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
