import { type Job, EndNotes, endNotes } from '@farhand/jobs';
import {
  CheckOutcome,
  type CheckReport,
  Diagnostic,
  DomainError,
  type ErrorKind,
  FailedTest,
  FollowUp,
  type StepResult,
  checkLabel,
  clip,
  jsonBytes,
  plural,
  unlessEmpty,
} from '@farhand/protocol';
import type { ToolCall } from '@farhand/tooling';
import { z } from 'zod';
import { Comparison, NeededCheck } from './assessment.js';
import { isProven } from './evidence.js';

const LISTED_PACKAGES = 20;
const ERROR_ENVELOPE_BYTES = 1024;

const count = z.int().optional();
const flag = z.literal(true).optional();

export const CheckResult = z.object({
  passed: z.boolean().optional(),
  execution_state: z.enum(['pending', 'timed_out']).optional(),
  waits_for: z.string().optional(),
  /** Absent if all that is needed had run before. */
  job_id: z.string().optional(),
  command: z.string().optional(),
  exit_code: count,
  tests_run_count: count,
  tests_passed: count,
  tests_failed: count,
  tests_skipped: count,
  /** Set when a test runner gave no report, so that its exit code alone was judged. */
  test_counts: z.enum(['unknown', 'partial']).optional(),
  zero_tests_run: flag,
  errors_count: count,
  warnings_count: count,
  /** The source changed while the check ran, or could not be fingerprinted. */
  source_unproven: flag,
  note: z.string().optional(),
  ...EndNotes.shape,
  packages: z
    .array(z.object({ check: z.string(), outcome: CheckOutcome, tests_passed: count, tests_failed: count }))
    .optional(),
  packages_omitted: count,
  failed_test_details: z.array(FailedTest).optional(),
  failed_test_details_truncated: flag,
  diagnostics: z.array(Diagnostic).optional(),
  diagnostics_truncated: flag,
  invalid_diagnostics_omitted: count,
  first_failure: z.string().optional(),
  needed: z.array(NeededCheck.omit({ job_id: true })).optional(),
  ...Comparison.shape,
  notes: z.array(z.string()).optional(),
  continuation: FollowUp.optional(),
});
export type CheckResult = z.infer<typeof CheckResult>;

/** The result of a check that passed. Any other is thrown, with the same fields as its details. */
export function resultOf(job: Job, report: CheckReport | null, call: ToolCall): CheckResult {
  const failure = failureOf(job, report);
  const result = describeRun(job, report, call);
  const isUnproven = !failure && job.purpose === 'validation' && !isProven(job);
  if (!failure) return { passed: true, ...result, source_unproven: isUnproven || undefined };
  const [kind, cause, next] = failure;
  const details = { passed: false, ...result };
  throw new DomainError(kind, cause, next, { details, stateChanged: isProven(job) ? false : null });
}

export function describeRun(job: Job, report: CheckReport | null, call: ToolCall, reservedBytes = 0): CheckResult {
  const notes = endNotes(job, call);
  const maxBytes = call.maxResultBytes - jsonBytes(notes) - reservedBytes;
  return {
    execution_state: job.status === 'timed_out' ? 'timed_out' : undefined,
    job_id: job.id,
    exit_code: job.exitCode ?? undefined,
    ...notes,
    ...(report && { ...counts(report), ...findings(report, maxBytes - ERROR_ENVELOPE_BYTES) }),
  };
}

export function failureOf(job: Job, report: CheckReport | null): [ErrorKind, string, string] | undefined {
  const steps = report?.steps ?? [];
  if (job.status === 'timed_out') {
    return ['timeout', 'The check ran out of time.', 'See where it hung with read_job_log, or raise timeout_secs.'];
  }
  const failed = steps.filter(({ outcome }) => outcome === 'failed');
  if (report && failed.length > 0) {
    const { totals, failedTests } = report;
    const tests = testCount(steps, 'failed');
    const cause = [tests > 0 && plural(tests, 'failed test'), totals.error > 0 && plural(totals.error, 'error')];
    const complete = failedTests.length + report.diagnostics.length > 0;
    return [
      'validation_failed',
      `The check failed${cause.some(Boolean) ? `: ${cause.filter(Boolean).join(', ')}` : ''}.`,
      complete ? 'Fix that and run it again.' : 'read_job_log has all of its output.',
    ];
  }
  const missing = steps.find(({ outcome }) => outcome === 'unavailable');
  if (missing) {
    return [
      'toolchain_missing',
      `${missing.command} needs something that is not installed: ${missing.problem ?? ''}.`,
      'A check installs nothing. Install it with a command, or ask the user to.',
    ];
  }
  if (job.status !== 'completed' || !report) {
    const cause = job.status === 'completed' ? 'its report is gone' : (job.problem ?? `its job is ${job.status}`);
    return ['check_interrupted', `The check has no result: ${cause.replace(/\.$/, '')}.`, 'Run it again.'];
  }
  if (report.shortfall)
    return ['tests_missing', report.shortfall, 'This proves nothing: widen the filter or add tests.'];
  return undefined;
}

function counts({ steps, totals }: CheckReport): Partial<CheckResult> {
  const counted = steps.some(({ tests }) => tests);
  const uncounted = steps.filter(
    ({ tests, check, outcome }) => !tests && check.action === 'test' && outcome !== 'unavailable',
  );
  const [passed, failed] = [testCount(steps, 'passed'), testCount(steps, 'failed')];
  const unfiltered = uncounted.some(({ selection, outcome }) => selection && outcome === 'passed');
  const unread = steps.find(({ problem, outcome }) => problem && outcome !== 'unavailable')?.problem;
  const listed = steps.toSorted((a, b) => Number(a.outcome === 'passed') - Number(b.outcome === 'passed'));
  return {
    command: clip([...new Set(steps.map(({ command }) => command))].join('; '), 200),
    ...(counted && { tests_run_count: passed + failed, tests_passed: passed, tests_failed: failed }),
    tests_skipped: testCount(steps, 'skipped') || undefined,
    test_counts: uncounted.length === 0 ? undefined : counted ? 'partial' : 'unknown',
    zero_tests_run: counted && uncounted.length === 0 && passed + failed === 0 ? true : undefined,
    errors_count: totals.error || undefined,
    warnings_count: totals.warning || undefined,
    note: unread ?? (unfiltered ? 'Farhand does not know this test runner, so it ran unfiltered.' : undefined),
    ...(steps.length > 1 && {
      packages: listed.slice(0, LISTED_PACKAGES).map(({ check, outcome, tests }) => ({
        ...{ check: checkLabel(check), outcome },
        ...{ tests_passed: tests?.passed, tests_failed: tests?.failed },
      })),
      packages_omitted: Math.max(0, steps.length - LISTED_PACKAGES) || undefined,
    }),
  };
}

function findings(report: CheckReport, maxBytes: number): Partial<CheckResult> {
  const { totals, excerpt, steps } = report;
  const [tests, diagnostics] = [[...report.failedTests], [...report.diagnostics]];
  const room = maxBytes - jsonBytes([counts(report), excerpt]);
  while (tests.length + diagnostics.length > 0 && jsonBytes([tests, diagnostics]) > room) {
    (tests.length > diagnostics.length ? tests : diagnostics).pop();
  }
  return {
    failed_test_details: unlessEmpty(tests),
    failed_test_details_truncated: testCount(steps, 'failed') > tests.length || undefined,
    diagnostics: unlessEmpty(diagnostics),
    diagnostics_truncated: totals.error + totals.warning - totals.outside > diagnostics.length || undefined,
    invalid_diagnostics_omitted: totals.outside || undefined,
    first_failure: excerpt,
  };
}

function testCount(steps: StepResult[], kind: 'passed' | 'failed' | 'skipped'): number {
  return steps.reduce((total, { tests }) => total + (tests?.[kind] ?? 0), 0);
}
