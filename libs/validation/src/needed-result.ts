import type { Job } from '@farhand/jobs';
import { type CheckReport, DomainError, type ErrorKind, type Judgement, jsonBytes } from '@farhand/protocol';
import type { ToolCall } from '@farhand/tooling';
import { MEND_FIRST, type ValidationAssessment } from './assessment.js';
import { type CheckResult, describeRun, failureOf } from './check-result.js';

export interface Ended {
  job: Job;
  report: CheckReport | null;
}

/** The one result of all that the verdict needs. It passes if nothing is left but what a person must judge. */
export function resultOfNeeded(
  assessment: ValidationAssessment,
  judgement: Judgement,
  call: ToolCall,
  ended?: Ended,
): CheckResult {
  const { needed, comparison, notes } = assessment;
  const own = ended && failureOf(ended.job, ended.report);
  const failure =
    own && ['timeout', 'check_interrupted'].includes(own[0]) ? own : objectionOf(assessment, judgement, own);
  // What the run's own details or the error already say is not said again.
  const report = ended?.report?.steps.length ? ended.report : null;
  const isOneRun = needed.length === 1 && report?.steps.length === 1;
  const listsAll = report && report.failedTests.length + report.totals.error === comparison.new_failures?.length;
  const told = notes.filter((note) => note !== MEND_FIRST);
  const verdict: CheckResult = {
    needed: isOneRun || needed.length === 0 ? undefined : needed.map(({ check, standing }) => ({ check, standing })),
    ...comparison,
    new_failures: listsAll ? undefined : comparison.new_failures,
    notes: told.length > 0 ? told : undefined,
  };
  // Old failures are named once, and their details would only mislead.
  const shown = report && !failure ? { ...report, diagnostics: [], failedTests: [], excerpt: undefined } : report;
  const run = ended && describeRun(ended.job, shown, call, jsonBytes(verdict));
  const { packages, packages_omitted, exit_code, failed_test_details_truncated, diagnostics_truncated, ...kept } =
    run ?? {};
  // What the sandbox kept from a run that decided nothing is no reason to widen it.
  const { sandbox_note, suggested_call, ...unhindered } = kept;
  if (!failure)
    return {
      passed: true,
      ...unhindered,
      ...verdict,
      note: needed.length === 0 ? 'These changes need no check.' : run?.note,
    };
  const [kind, cause, next] = failure;
  const details = { passed: false, ...kept, failed_test_details_truncated, diagnostics_truncated, ...verdict };
  throw new DomainError(kind, cause, next, { details, stateChanged: ended ? null : false });
}

type Failure = [ErrorKind, string, string];

function objectionOf({ reasonCodes }: ValidationAssessment, { needed }: Judgement, own?: Failure): Failure | undefined {
  const either = (fallback: Failure): Failure => (own?.[0] === fallback[0] ? own : fallback);
  if (reasonCodes.includes('validation_failed'))
    return either(['validation_failed', 'A check fails that did not before.', 'Fix that and run it again.']);
  if (needed.some(({ standing }) => standing === 'unavailable'))
    return either(['toolchain_missing', 'A needed check cannot run.', 'Install what it needs, or ask the user to.']);
  if (reasonCodes.includes('zero_tests')) return ['tests_missing', 'A needed check ran no test.', 'Add tests.'];
  if (reasonCodes.includes('validation_not_run') || reasonCodes.includes('validation_stale'))
    return ['source_unproven', 'The source changed while the checks ran.', 'Run it again once the files are still.'];
  const isFailing = own?.[0] === 'validation_failed' && needed.some(({ standing }) => standing === 'unproven');
  if (reasonCodes.includes('source_unproven'))
    return isFailing ? own : ['source_unproven', 'The changes are not proven.', 'See notes.'];
  return undefined;
}
