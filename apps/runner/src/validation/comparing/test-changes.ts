import type { RunResult } from './run.js';
import { type Renames, type Tally, describeError, errorsBeyond, tableOf, without } from './test-table.js';

/** The tests that fail in their opening form, and do not fail in that way as they are now. */
export function bentTests(openingForm: RunResult, present: RunResult, renames: Renames): Tally[] {
  const now = tableOf(present, renames);
  return [...tableOf(openingForm, renames)].flatMap(([key, test]) =>
    without(test.signatures, now.get(key)?.signatures ?? [], String).length > 0 ? test : [],
  );
}

/** The errors, such as a test file that does not load, that only the opening tests meet. */
export function bentErrors(openingForm: RunResult, present: RunResult, renames: Renames): string[] {
  return errorsBeyond(openingForm, present, renames).map(describeError);
}

/** The tests that ran on the opening source, and that in the same form are now skipped or never reached. */
export function silencedTests(opening: RunResult, openingForm: RunResult, renames: Renames): Tally[] {
  const [before, now] = [tableOf(opening, renames), tableOf(openingForm, renames)];
  const ran = (test?: Tally): number => (test ? test.passed + test.signatures.length : 0);
  // The same test code gave both lists, so a name that only gave way to another holds a value or a time.
  const newNames = new Map<string | undefined, number>();
  for (const [key, test] of now)
    if (!before.has(key) && ran(test) > 0) newNames.set(test.path, (newNames.get(test.path) ?? 0) + 1);
  const wasRenamed = ({ path }: Tally): boolean =>
    (newNames.set(path, (newNames.get(path) ?? 0) - 1).get(path) ?? 0) >= 0;
  const isListWhole = !openingForm.partial || openingForm.outcome === 'failed';
  return [...before].flatMap(([key, test]) => {
    if (ran(now.get(key)) >= ran(test)) return [];
    return now.has(key) || (isListWhole && !wasRenamed(test)) ? test : [];
  });
}

/** The tests that pass in one run, and that the other does not run. */
export function passingOnlyIn(run: RunResult, other: RunResult, renames: Renames): Tally[] {
  const others = tableOf(other, renames);
  return [...tableOf(run, renames)].flatMap(([key, test]) => {
    const there = others.get(key);
    return test.passed > 0 && !there?.passed && !there?.signatures.length ? test : [];
  });
}
