import { CheckOutcome, checkLabel, clip, redact } from '@farhand/protocol';
import { z } from 'zod';
import type { ValidationRun } from './evidence.js';
import { failedAsExpected, isFailure, unresolvedFailures } from './failures.js';

const EventStatus = z.enum([...CheckOutcome.options, 'running', 'failed_as_expected']);

export const ValidationEvent = z.object({
  job_id: z.string(),
  /** Absent for a command that was only labelled as validation. */
  check: z.string().optional(),
  command: z.string(),
  narrowed_to: z.string().optional(),
  status: EventStatus,
  resolved: z.boolean().optional(),
  tests_passed: z.int().optional(),
  tests_failed: z.int().optional(),
  errors_count: z.int().optional(),
  failed_tests: z.string().optional(),
  assertion_name: z.string().optional(),
  /** The start of the fingerprint that it is bound to, or `unproven`. */
  source: z.string().optional(),
});
type ValidationEvent = z.infer<typeof ValidationEvent>;

export const ValidationSummary = z.object({
  status: z.enum(['not_run', 'passed', 'failed', 'mixed', 'unknown']),
  latest_status: EventStatus.optional(),
  historical_failures: z.int().optional(),
  resolved_failures: z.int().optional(),
  unresolved_failures: z.int().optional(),
  /** Jobs that were expected to fail, and passed or failed in another way. */
  expectation_mismatches: z.int().optional(),
  /** Newest first. */
  events: z.array(ValidationEvent),
  events_omitted: z.int().optional(),
});
export type ValidationSummary = z.infer<typeof ValidationSummary>;

export function summarise(runs: ValidationRun[], limit: number): ValidationSummary {
  const unresolved = new Set(unresolvedFailures(runs));
  const failures = runs.filter(isFailure).length;
  const latest = runs.at(-1);
  const events = runs.toReversed().slice(0, limit);
  return {
    status: overall(runs, unresolved),
    latest_status: latest && statusOf(latest),
    historical_failures: failures || undefined,
    resolved_failures: failures - unresolved.size || undefined,
    unresolved_failures: unresolved.size || undefined,
    expectation_mismatches: mismatches(runs) || undefined,
    events: events.map((run) => eventOf(run, unresolved)),
    events_omitted: runs.length - events.length || undefined,
  };
}

/** Unlike a summary's own status, this one does not forget a failure that a later pass resolved. */
export function statusOfHistory(runs: ValidationRun[]): ValidationSummary['status'] {
  if (runs.length === 0) return 'not_run';
  const hasPassed = runs.some(({ outcome }) => outcome === 'passed');
  if (runs.some(isFailure)) return hasPassed ? 'mixed' : 'failed';
  return hasPassed ? 'passed' : 'unknown';
}

function overall(runs: ValidationRun[], unresolved: Set<ValidationRun>): ValidationSummary['status'] {
  if (runs.length === 0) return 'not_run';
  const passes = runs.filter(({ outcome }) => outcome === 'passed');
  if (unresolved.size === 0) return passes.length > 0 ? 'passed' : 'unknown';
  const failing = new Set([...unresolved].map(({ subject }) => subject));
  return passes.some(({ subject }) => !failing.has(subject)) ? 'mixed' : 'failed';
}

function mismatches(runs: ValidationRun[]): number {
  const met = new Set(runs.filter(failedAsExpected).map(({ jobId }) => jobId));
  const unmet = runs.filter(
    ({ jobId, outcome, expectation: { expectedFailure, expectedFailureKind } }) =>
      (expectedFailure ?? expectedFailureKind) && (outcome === 'passed' || outcome === 'failed') && !met.has(jobId),
  );
  return new Set(unmet.map(({ jobId }) => jobId)).size;
}

function statusOf(run: ValidationRun): ValidationEvent['status'] {
  return failedAsExpected(run) ? 'failed_as_expected' : run.outcome;
}

function eventOf(run: ValidationRun, unresolved: Set<ValidationRun>): ValidationEvent {
  const { check, selection, tests, source, proven } = run;
  const short = (text: string): string | undefined => clip(redact(text), 160) || undefined;
  return {
    job_id: run.jobId,
    check: check && checkLabel(check),
    command: short(run.command) ?? '',
    narrowed_to: short([selection?.filter ?? [], selection?.targets ?? []].flat().join(' ')),
    status: statusOf(run),
    resolved: isFailure(run) ? !unresolved.has(run) : undefined,
    tests_passed: tests?.passed,
    tests_failed: tests?.failed,
    errors_count: run.errors || undefined,
    failed_tests: unresolved.has(run) ? short(run.failedTests?.join('; ') ?? '') : undefined,
    assertion_name: run.expectation.assertionName,
    source: run.outcome === 'running' ? undefined : proven ? source?.slice(0, 10) : 'unproven',
  };
}
