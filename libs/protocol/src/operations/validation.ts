import { z } from 'zod';
import { defineOperation } from '../operation.js';
import { JobId, JobState } from './jobs.js';
import { JobOwner } from './undo.js';

export const MAX_CHECK_SECS = 3600;
export const MAX_CHECK_STEPS = 200;

export const ACTIONS = ['format_check', 'check', 'lint', 'test'] as const;
export const Action = z.enum(ACTIONS);
export type Action = z.infer<typeof Action>;

export function isAction(name: string): name is Action {
  return Action.safeParse(name).success;
}

export const AdapterName = z.enum(['node', 'python', 'rust', 'go', 'cmake', 'maven', 'gradle', 'make']);
export type AdapterName = z.infer<typeof AdapterName>;

/** What to tell someone whose project has no check that Farhand knows. */
export function howToDeclare(action = 'test'): string {
  return `To declare one, put the lines \`[checks.${action}]\` and \`command = "…"\` in .farhand/checks.toml`;
}

export const CheckName = z.string().regex(/^\w[\w:-]{0,63}$/, 'use 1 to 64 letters, digits, ":", "-" or "_"');

/** An action on one package. A check from the project's file has its name for `action`, and no adapter. */
export const CheckId = z.object({ action: CheckName, adapter: AdapterName.optional(), dir: z.string().max(4096) });
export type CheckId = z.infer<typeof CheckId>;

/** Tells checks apart, and reads well: `test packages/api (node)`. */
export function checkLabel({ action, adapter, dir }: CheckId): string {
  return adapter ? `${action}${dir === '.' ? '' : ` ${dir}`} (${adapter})` : action;
}

/** How a run departs from the whole check. `filter` and `targets` narrow it; `options` make it another build. */
export const Selection = z.object({
  filter: z.string().optional(),
  targets: z.array(z.string()).optional(),
  options: z.string().optional(),
});
export type Selection = z.infer<typeof Selection>;

export const PlannedCheck = z.object({ check: CheckId, command: z.string(), selection: Selection.optional() });
export type PlannedCheck = z.infer<typeof PlannedCheck>;

/** `zero_tests`: nothing failed, but too few tests ran. `unavailable`: a tool or dependency is not installed. */
export const CheckOutcome = z.enum(['passed', 'failed', 'zero_tests', 'unavailable', 'interrupted']);
export type CheckOutcome = z.infer<typeof CheckOutcome>;

const Count = z.int().min(0);

export const TestCounts = z.object({ passed: Count, failed: Count, skipped: Count });
export type TestCounts = z.infer<typeof TestCounts>;

export const StepResult = PlannedCheck.extend({
  outcome: CheckOutcome,
  /** Absent when no report gave them. They are never guessed. */
  tests: TestCounts.optional(),
  errors: Count.optional(),
  /** What is missing, or why there are no counts. */
  problem: z.string().optional(),
});
export type StepResult = z.infer<typeof StepResult>;

export const Diagnostic = z.object({
  severity: z.enum(['error', 'warning']),
  path: z.string().optional(),
  line: z.int().optional(),
  column: z.int().optional(),
  code: z.string().optional(),
  message: z.string(),
});
export type Diagnostic = z.infer<typeof Diagnostic>;

export const FailedTest = z.object({
  name: z.string(),
  /** `panic` is also an exception that nothing caught. */
  kind: z.enum(['assertion', 'panic', 'unknown']),
  path: z.string().optional(),
  line: z.int().optional(),
});
export type FailedTest = z.infer<typeof FailedTest>;

export const LISTED_FINDINGS = 20;

/** How a check's job ended. */
export const CheckReport = z.object({
  steps: z.array(StepResult).max(MAX_CHECK_STEPS),
  /** Why the tests that ran are fewer than the caller asked for. */
  shortfall: z.string().optional(),
  diagnostics: z.array(Diagnostic).max(LISTED_FINDINGS),
  failedTests: z.array(FailedTest).max(LISTED_FINDINGS),
  /** `outside` are the errors and warnings about files that the project's tools may not show. */
  totals: z.object({ error: Count, warning: Count, outside: Count }),
  excerpt: z.string().optional(),
});
export type CheckReport = z.infer<typeof CheckReport>;

/** One argument of a program. */
export const PlainText = z
  .string()
  .min(1)
  .max(500)
  .refine((text) => !/[\p{Cc}\p{Cs}]/u.test(text), 'must be one line of text');

export const CargoOptions = z.object({
  allTargets: z.boolean().optional(),
  allFeatures: z.boolean().optional(),
  noDefaultFeatures: z.boolean().optional(),
  features: PlainText.optional(),
  lib: z.boolean().optional(),
  noRun: z.boolean().optional(),
  /** Makes `format_check` write the files. */
  reformat: z.boolean().optional(),
});
export type CargoOptions = z.infer<typeof CargoOptions>;

export const CheckRequest = z.object({
  /** An action, or the name of a declared check. */
  action: CheckName,
  adapter: AdapterName.optional(),
  cwd: z.string().default('.'),
  packages: z.array(PlainText).optional(),
  allPackages: z.boolean().optional(),
  filter: PlainText.optional(),
  files: z.array(z.string()).optional(),
  requireTests: z.boolean().default(true),
  minTests: z.int().optional(),
  locked: z.boolean().optional(),
  cargo: CargoOptions.optional(),
  timeoutSecs: z.int().min(1).max(MAX_CHECK_SECS).optional(),
});
export type CheckRequest = z.infer<typeof CheckRequest>;

export const StartedCheck = z.object({ state: JobState, planned: z.array(PlannedCheck).max(MAX_CHECK_STEPS) });
export type StartedCheck = z.infer<typeof StartedCheck>;

export const startCheck = defineOperation({
  name: 'validation.start',
  scope: 'project',
  effect: 'repeatable',
  input: z.object({ jobId: JobId, owner: JobOwner.optional(), request: CheckRequest }),
  output: StartedCheck,
});

/** `null` when the job ended without one, or its files have been removed. */
export const readCheckReport = defineOperation({
  name: 'validation.report',
  scope: 'runner',
  effect: 'read',
  input: z.object({ jobId: JobId }),
  output: CheckReport.nullable(),
});
