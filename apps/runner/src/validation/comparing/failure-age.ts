import type { Need } from '../needs.js';
import { listed } from './names.js';
import type { Run } from './run.js';
import { type Renames, describeError, describeTest, errorsBeyond, tableOf, without } from './test-table.js';

const BUILD_OUTPUT = /(^|\/)(dist|build|out)(\/|$)/;

/** Whether a run's failures are the session's doing. `unknown` has the reason instead of names. */
export type FailureAge = { age: 'new' | 'old'; names: string[] } | { age: 'unknown'; reason: string };

/** Compares a failed run with one on the opening source, by what they report alone. */
export function ageOfFailures(now: Run, before: Run, renames: Renames): FailureAge {
  const unknown = (reason: string): FailureAge => ({ age: 'unknown', reason });
  if (before.doubt !== undefined || before.outcome === 'unavailable' || before.outcome === 'interrupted')
    return unknown(
      `it could not run on the opening source (${(before.doubt ?? before.problem ?? before.outcome).replace(/\.$/, '')})`,
    );

  const earlier = tableOf(before, renames);
  const failing = [...tableOf(now, renames)].filter(([, { signatures }]) => signatures.length > 0);
  const all = [...failing.map(([, test]) => describeTest(test)), ...now.errors.map(describeError)];
  if (before.outcome !== 'failed') return { age: 'new', names: all };

  // A test that the opening run never got to may have been failing all along.
  const wasCutShort = before.partial === true || errorsBeyond(before, now, renames).length > 0;
  const fresh = failing.filter(([key, { signatures }]) => {
    const was = earlier.get(key);
    return was ? signatures.length > was.signatures.length : !wasCutShort;
  });
  const freshErrors = before.partial ? [] : errorsBeyond(now, before, renames);
  if (fresh.length + freshErrors.length > 0)
    return { age: 'new', names: [...fresh.map(([, test]) => describeTest(test)), ...freshErrors.map(describeError)] };

  if (now.partial ?? before.partial) return unknown('it does not list its failures, so they cannot be compared');
  const differing = failing.filter(
    ([key, { signatures }]) => without(signatures, earlier.get(key)?.signatures ?? [], String).length > 0,
  );
  if (differing.length > 0)
    return unknown(`these failed in another way before: ${listed(differing.map(([, test]) => describeTest(test)))}`);
  return { age: 'old', names: all };
}

/** Why failures that are the same in both runs may be the session's doing all the same. */
export function doubtOfOldFailures(now: Run, before: Run, { runsTests }: { runsTests: boolean }): string | undefined {
  if (before.around.reinstalled)
    return 'the installed dependencies changed in this session, so only a run from before that could show that the failures are old';
  if (before.around.thinned)
    return 'ignored files, such as dependencies or build output, were deleted in this session. Restore them, and validate again';
  if (!runsTests) return undefined;
  if (before.around.serving)
    return 'a server of this session was up, and its tests may have reached that. Stop it, and validate again';
  if (now.obstructed) return 'the sandbox kept something from it';
  return now.counts?.passed === 0 || (!now.counts && now.tests.length === 0) ? 'none of its tests passes' : undefined;
}

/**
 * The missing modules that may have kept a check from the changed code. A dependent reaches that code only through its imports,
 * so any counts there. A package's own tests may long have lacked an optional one, so only build output does.
 */
export function missingOnTheWay({ missing = [] }: Run, { isDependent }: Need): string[] {
  return isDependent ? missing : missing.filter((name) => BUILD_OUTPUT.test(name));
}
