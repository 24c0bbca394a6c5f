import { describeLeak } from '@farhand/protocol';
import { viewComparison } from '@farhand/review';
import { NeededCheck, ValidationSummary } from '@farhand/validation';
import type { CheckView, EvidenceView } from '@farhand/view-models';
import { TaskOutputs, viewOutputs } from './output-receipts.js';
import type { Standing } from './standing.js';
import { judge } from './verdict.js';

export const RUNS_CONSIDERED = 100;

type Run = ValidationSummary['events'][number];

/** A standing as a person is shown it. `runs` is newest first. */
export function viewEvidence(standing: Standing, runs: Run[]): EvidenceView {
  const {
    acceptance: { state, reason_codes },
    task_outcome,
    notes = [],
  } = judge(standing, {});
  const { validation, changes, outputs, leaks: found } = standing;
  return {
    acceptance: { state, reason_codes },
    blocking_reasons: task_outcome.blocking_reasons ?? [],
    notes,
    secrets: found?.total
      ? {
          places: found.leaks.map(describeLeak),
          paths: found.leaks.map(({ path }) => path),
          total: found.total,
          digest: found.digest,
        }
      : undefined,
    ...viewComparison(validation),
    checks: checksOf(validation.everyNeeded, runs, changes?.fingerprint),
    task_outputs: outputs && { items: TaskOutputs.parse(viewOutputs(outputs)).items },
  };
}

/** The needed checks, and then the latest run of each other one. `runs` is newest first. */
function checksOf(needed: NeededCheck[], runs: Run[], fingerprint: string | undefined): CheckView[] {
  const checks = new Map<string, CheckView>();
  for (const { check, standing, job_id } of needed) {
    const run = runs.find((candidate) => candidate.job_id === job_id && candidate.check === check);
    checks.set(check, { label: check, standing, job_id, is_needed: true, detail: run && detailOf(run) });
  }
  for (const run of runs) {
    const label = [run.check ?? run.command, run.narrowed_to].filter(Boolean).join(' ');
    if (checks.has(label)) continue;
    checks.set(label, {
      label,
      standing: standingOf(run, fingerprint),
      job_id: run.job_id,
      is_needed: false,
      detail: detailOf(run),
    });
  }
  return [...checks.values()];
}

function standingOf({ status, source = '' }: Run, fingerprint = ''): CheckView['standing'] {
  if (status === 'running') return status;
  if (source === 'unproven' || source === '' || fingerprint === '') return status === 'failed' ? status : 'unproven';
  if (!fingerprint.startsWith(source)) return 'stale';
  if (status === 'failed_as_expected') return 'failed';
  return status === 'passed' || status === 'failed' || status === 'zero_tests' ? status : 'not_run';
}

function detailOf({ tests_passed, tests_failed, errors_count, failed_tests }: Run): string | undefined {
  const counts = [
    tests_passed && `Tests passed: ${tests_passed}`,
    tests_failed && `Failed: ${tests_failed}`,
    errors_count && `Errors: ${errors_count}`,
  ];
  return [...counts, failed_tests].filter(Boolean).join(' · ') || undefined;
}
