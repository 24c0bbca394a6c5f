import { AcceptedRevision } from '@farhand/protocol';
import type { ValidationAssessment } from '@farhand/validation';
import type { DepartureView, EvidenceView } from '@farhand/view-models';

const WAITS_FOR = { tests: 'tests_changed', check: 'checks_changed' } as const;

/** The part of the evidence that comes from comparing runs. */
export function viewComparison({
  comparison,
  departures,
}: ValidationAssessment): Pick<EvidenceView, 'new_failures' | 'failing_before' | 'for_reviewer' | 'departures'> {
  const { new_failures, failing_before, for_reviewer } = comparison;
  return {
    ...{ new_failures, failing_before, for_reviewer },
    departures: departures.map(({ tests, clearedBy, ...rest }) => ({
      ...rest,
      tests: tests?.names ?? [],
      test_count: tests?.count ?? 0,
      cleared_by: clearedBy,
    })),
  };
}

/** Evidence as it stands once people have confirmed changes to tests and checks. `cleared` is from each key to who did. */
export function withClearances(evidence: EvidenceView, cleared: Map<string, string>): EvidenceView {
  const departures = evidence.departures.map((one) => ({ ...one, cleared_by: one.cleared_by ?? cleared.get(one.key) }));
  const codesOf = (some: DepartureView[]): string[] => some.map(({ kind }) => WAITS_FOR[kind]);
  const [all, open] = [codesOf(departures), codesOf(departures.filter(({ cleared_by }) => cleared_by === undefined))];
  const { state, reason_codes: before } = evidence.acceptance;
  const reason_codes = before.filter((code) => open.includes(code) || !all.includes(code));
  const isSettled = state === 'needs_evidence' && reason_codes.length === 0;
  return { ...evidence, departures, acceptance: { state: isSettled ? 'ready_for_review' : state, reason_codes } };
}

export function verdictOf({ acceptance: { state } }: EvidenceView): AcceptedRevision['verdict'] {
  return state === 'ready_for_review' ? 'proven' : state === 'failed' ? 'failed' : 'unproven';
}
