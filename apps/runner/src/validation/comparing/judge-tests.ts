import { isNamedAsTest } from '../../files/test-paths.js';
import { countTestsIn } from './inline-tests.js';
import { type Inquiry, isVoid, unproven } from './inquiry.js';
import { listed } from './names.js';
import type { Run } from './run.js';
import type { Changed } from './scope.js';
import { bentErrors, bentTests, passingOnlyIn, silencedTests } from './test-changes.js';
import { type Tally, describeTest, keyOf, tableOf } from './test-table.js';

/** Finds the opening tests that no longer pass as they stood. Returns the run that shows them on the present code. */
export async function weighTestChanges(inquiry: Inquiry): Promise<Run> {
  const { present, scope, finding } = inquiry;
  const { renames } = scope;
  const files = changedTests(inquiry);
  const forms: Run[] = [];
  const bent: Tally[] = [];
  const unnamed: string[] = [];
  for (const tree of mixesToRun(inquiry, files)) {
    const { run, failing } = await runOpeningTests(inquiry, tree, files);
    forms.push(run);
    bent.push(...failing);
    unnamed.push(...bentErrors(run, present, renames));
    if (run.outcome === 'failed' && run.partial && present.outcome !== 'failed')
      unnamed.push(...files.map(({ path }) => path));
  }

  const [form = present] = forms;
  if (bent.length + unnamed.length > 0 && (await failsOnAnyView(inquiry, form))) {
    if (inquiry.place === 'view')
      throw unproven(
        `Tests of ${inquiry.label} pass in the folder and fail on a view of the same source, so the changed tests cannot be compared. The job's log has their output.`,
      );
    inquiry.place = 'view';
    return weighTestChanges(inquiry);
  }
  const mayLackTests =
    Boolean(form.counts?.skipped) ||
    form.outcome === 'zero_tests' ||
    unnamed.length > 0 ||
    scope.changes.some(mayHaveTakenTests);
  const isFree = (await inquiry.runsOf(inquiry.trial('opening', scope.base))).length > 0;
  const namesTests = form.counts !== undefined || form.errors.length > 0;
  const silenced = namesTests && (mayLackTests || isFree) ? silencedTests(await inquiry.opening(), form, renames) : [];
  // One error can keep a whole package's tests from running, and then says more than their names do.
  const now = tableOf(present, renames);
  const named = [...bent, ...silenced.filter((test) => unnamed.length === 0 || !now.get(keyOf(test))?.passed)];
  const tests = [...new Set([...named.map(describeTest), ...unnamed])];
  if (tests.length > 0) finding.changed = { tests, files };

  const removed = passingOnlyIn(form, present, renames).map(describeTest);
  if (removed.length > 0) inquiry.remark(`Removed, renamed or skipped, though they still pass: ${listed(removed)}.`);
  return form;
}

/** Whether the tests that the session added or altered would notice if its change were missing. */
export async function weighNewTests(inquiry: Inquiry, openingForm: Run): Promise<void> {
  const { present, scope, label } = inquiry;
  const { renames, withOpeningCode: tree } = scope;
  const files = changedTests(inquiry).filter(({ after, role }) => after !== undefined && role !== 'fixture');
  const added = new Set(files.filter(({ before }) => before === undefined).map(({ path }) => path));
  const before = tableOf(openingForm, renames);
  const isNew = (test: Tally): boolean =>
    openingForm === present ? added.has(test.path ?? '') : !before.has(keyOf(test)) && openingForm.errors.length === 0;
  const skipped = [...tableOf(present, renames).values()]
    .filter((test) => test.skipped > 0 && isNew(test))
    .map(describeTest);
  if (skipped.length > 0) inquiry.remark(`New, but skipped: ${listed(skipped)}.`);

  const changesCode = scope.changes.some(({ role }) => role === 'code' || role === 'mixed');
  if (files.length === 0 || !changesCode || tree === scope.base || tree === scope.present) return;
  const trial = inquiry.trial('opening_code', tree);
  const run = (await inquiry.runsOf(trial)).at(-1);
  if (!run) throw await inquiry.ask(trial, { isOptional: true });
  if (isVoid(run)) return;

  const without = tableOf(run, renames);
  const passesWithout = (test: Tally): boolean =>
    Boolean(without.get(keyOf(test))?.passed) && !without.get(keyOf(test))?.signatures.length;
  const idle = [...tableOf(present, renames).values()]
    .filter((test) => isNew(test) && passesWithout(test))
    .map(describeTest);
  const telling = bentTests(run, present, renames).map(describeTest);
  const breaks =
    bentErrors(run, present, renames).length > 0 ||
    (run.partial === true && run.outcome === 'failed' && present.outcome !== 'failed');
  if (telling.length > 0) inquiry.remark(`Fail without the change: ${listed(telling)}.`);
  else if (breaks) inquiry.remark(`The changed tests of ${label} do not pass without the change.`);
  if (idle.length > 0) inquiry.remark(`New, but pass without the change: ${listed(idle)}.`);
  else if (telling.length + skipped.length === 0 && !breaks)
    inquiry.remark(`The changed tests of ${label} pass without the change too.`);
}

/** Whether the view itself, and no change to a test, is why opening tests fail. Then they fail on the opening source too. */
async function failsOnAnyView(inquiry: Inquiry, form: Run): Promise<boolean> {
  const { present, scope } = inquiry;
  const failuresBeyond = (run: Run, other: Run): string[] => [
    ...bentTests(run, other, scope.renames).map(keyOf),
    ...bentErrors(run, other, scope.renames),
    ...(run.partial && run.outcome === 'failed' && other.outcome !== 'failed' ? ['all'] : []),
  ];
  const failures = new Set(failuresBeyond(form, present));
  const isAmong = (run: Run): boolean => failuresBeyond(run, present).some((failure) => failures.has(failure));
  return isAmong(await inquiry.opening()) && isAmong(await inquiry.require(inquiry.trial('clean', scope.present)));
}

/** Any package may use a helper or a fixture, but a test file belongs to the check that covers it. */
function changedTests({ need, scope }: Inquiry): Changed[] {
  const own = new Set(need.paths);
  return scope.changes.filter(({ path, role }) =>
    role === 'mixed' || (role === 'test' && isNamedAsTest(path))
      ? own.has(path)
      : role === 'test' || role === 'fixture',
  );
}

function mixesToRun({ present, scope }: Inquiry, files: Changed[]): string[] {
  const isAdded = ({ before, role }: Changed): boolean => before === undefined && role === 'test';
  const testFiles = new Set(present.tests.map(({ path }) => path));
  if (files.every((file) => isAdded(file) && present.isolated && testFiles.has(file.path))) return [];
  // With the code as it was, what was only added, or may not be a fixture at all, has nothing to hide.
  const mayHide = files.some((file) => !isAdded(file) && file.role !== 'fixture');
  return scope.withOpeningTests.filter((tree) => tree !== scope.base || mayHide);
}

async function runOpeningTests(
  inquiry: Inquiry,
  tree: string,
  files: Changed[],
): Promise<{ run: Run; failing: Tally[] }> {
  const { present, scope, label } = inquiry;
  const trial = inquiry.trial('opening_tests', tree);
  const run = await inquiry.require(trial);
  if (isVoid(run))
    throw unproven(
      `The opening tests of ${label} could not be run on the present code. ${run.doubt ?? run.problem ?? ''}`,
    );
  const failing = bentTests(run, present, scope.renames);
  const isUntouched = ({ path = '' }: Tally): boolean =>
    path !== '' && files.every((file) => file.path !== path && !file.path.startsWith(`${path}/`));
  const mayBeChance =
    failing.length > 0 && failing.every(isUntouched) && files.every(({ path }) => isNamedAsTest(path));
  if (!mayBeChance) return { run, failing };

  // Only other test files changed, so these count if they fail twice.
  const earlier = (await inquiry.runsOf(trial)).at(-2);
  if (!earlier) throw await inquiry.ask(trial);
  const again = new Set(bentTests(earlier, present, scope.renames).map(keyOf));
  return { run, failing: failing.filter((test) => again.has(keyOf(test))) };
}

/** Code may hold tests, or be the data from which they are made. */
function mayHaveTakenTests({ path, role, before = '', after }: Changed): boolean {
  if (role === 'mixed') return countTestsIn(path, after ?? '') < countTestsIn(path, before);
  return after === undefined && role !== 'prose' && role !== 'test';
}
