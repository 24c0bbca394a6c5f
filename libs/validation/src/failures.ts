import type { Selection } from '@farhand/protocol';
import type { ValidationRun } from './evidence.js';

export function failedAsExpected({ outcome, failureKind, expectation }: ValidationRun): boolean {
  const { expectedFailure, expectedFailureKind } = expectation;
  return outcome === 'failed' && (expectedFailureKind ? expectedFailureKind === failureKind : expectedFailure === true);
}

export function isFailure(run: ValidationRun): boolean {
  return run.outcome === 'failed' && !failedAsExpected(run);
}

/**
 * The failures that still stand, given a session's runs from oldest to newest. A later pass resolves a failure.
 * Where the current fingerprint is known, what was seen on that very source outweighs what was seen on any other.
 */
export function unresolvedFailures(runs: ValidationRun[], current?: string): ValidationRun[] {
  const isCurrent = ({ source }: ValidationRun): boolean => current !== undefined && source === current;
  return runs.filter(
    (failure, failedAt) =>
      isFailure(failure) &&
      !runs.some((pass, passedAt) => {
        if (pass.outcome !== 'passed' || !answers(pass, failure)) return false;
        if (isCurrent(failure)) return passedAt > failedAt && isCurrent(pass) && (pass.proven || !failure.proven);
        return passedAt > failedAt || (isCurrent(pass) && pass.proven);
      }),
  );
}

/** Whether the pass shows that what failed now works. */
function answers(pass: ValidationRun, failure: ValidationRun): boolean {
  const name = failure.expectation.assertionName;
  const linked = name !== undefined && name === pass.expectation.assertionName;
  if (!failure.check) return linked || pass.subject === failure.subject;
  if (pass.subject !== failure.subject) return false;
  if (includes(pass, failure)) return true;
  // A name links a rerun whose test was renamed or moved, but never excuses running less.
  return linked && pass.selection?.options === failure.selection?.options && !includes(failure, pass);
}

/** Whether every test that `inner` selects is also selected by `outer`. Filters are parts of names. */
function includes({ check, selection: outer = {} }: ValidationRun, { selection: inner = {} }: ValidationRun): boolean {
  const { targets, options } = outer;
  // Go matches each level of a filter against that level of a test's name.
  const levelsOf = ({ filter = '' }: Selection): string[] => (check?.adapter === 'go' ? filter.split('/') : [filter]);
  const hasNames = levelsOf(outer).every((part, level) => (levelsOf(inner)[level] ?? '').includes(part));
  const hasTargets = !targets || (inner.targets?.every((target) => targets.includes(target)) ?? false);
  return hasTargets && hasNames && options === inner.options;
}
