import type { CheckHistory } from '@farhand/protocol';
import type { Need } from '../needs.js';
import { ageOfFailures, doubtOfOldFailures, missingOnTheWay } from './failure-age.js';
import { type CheckFinding, Inquiry, type Known, Settled, unproven } from './inquiry.js';
import { weighNewTests, weighTestChanges } from './judge-tests.js';
import { listed } from './names.js';
import type { Run } from './run.js';
import { bentTests } from './test-changes.js';
import { describeTest, tableOf } from './test-table.js';

/** Applies the table in docs/checks.md to the runs of one needed check, and asks for the first that is missing. */
export async function judgeCheck(need: Need, known: Known): Promise<CheckFinding> {
  const { scope, sessionId, parsed } = known;
  const runs = (await known.runsOn(scope.present)).filter(
    (run) => run.sessionId === sessionId && !run.isControl && run.parsed === parsed && run.outcome !== 'interrupted',
  );
  const present = runs.at(-1);
  if (!present)
    return { standing: 'not_run', due: { purpose: 'present', tree: scope.present, place: 'folder' }, remarks: [] };
  const inquiry = new Inquiry(need, present, known);
  try {
    noteReruns(inquiry, runs);
    await weigh(inquiry);
    return inquiry.finding;
  } catch (error) {
    if (error instanceof Settled) return { ...inquiry.finding, ...error.finding };
    throw error;
  }
}

/** The first stored format kept only counts. Such a pass stands where there is nothing to compare. */
export async function judgeByCounts(
  need: Need,
  known: Known,
  { jobId, tests }: CheckHistory['passes'][number],
): Promise<CheckFinding | undefined> {
  const { sessionId, parsed, scope } = known;
  const around = {
    installedAt: 0,
    reinstalled: false,
    thinned: false,
    edited: [],
    suspects: [],
    mayBeStale: false,
    serving: false,
  };
  const run: Run = {
    outcome: 'passed',
    counts: tests,
    tests: [],
    errors: [],
    jobId,
    sessionId,
    at: 0,
    place: 'folder',
    parsed,
    obstructed: false,
    around,
  };
  const finding = await judgeCheck(need, {
    ...known,
    runsOn: (tree) => Promise.resolve(tree === scope.present ? [run] : []),
  });
  return finding.due && !finding.isOptional ? undefined : { ...finding, due: undefined };
}

async function weigh(inquiry: Inquiry): Promise<void> {
  const { need, label, present, finding } = inquiry;
  const { outcome, around, doubt, problem = '' } = present;
  if (outcome === 'unavailable') {
    if (!need.isImplied || around.thinned)
      throw new Settled({ standing: 'unavailable', note: `${label} cannot run: ${problem}` });
    inquiry.remark(`${label} did not run: ${problem}`);
    throw new Settled({ isMoot: true });
  }
  if (doubt !== undefined) throw unproven(`${label} proves nothing. ${doubt}`);
  if (outcome === 'failed') await weighFailures(inquiry);
  if (around.edited.length > 0)
    throw unproven(
      `The checks ran with files that were changed outside the source: ${listed(around.edited)}. Restore or reinstall them.`,
    );
  if (!inquiry.runsTests) return;
  if (outcome === 'zero_tests' && !need.isImplied) finding.standing = 'zero_tests';
  if (around.suspects.length > 0 || around.mayBeStale) await weighIgnoredFiles(inquiry);
  const openingForm = await weighTestChanges(inquiry);
  if (outcome !== 'zero_tests') await weighNewTests(inquiry, openingForm);
}

function noteReruns(inquiry: Inquiry, runs: Run[]): void {
  const { present, scope, label } = inquiry;
  const names = runs.slice(0, -1).flatMap((run) => bentTests(run, present, scope.renames).map(describeTest));
  const hasRecovered = present.outcome === 'passed' && runs.some(({ outcome }) => outcome === 'failed');
  if (names.length > 0 || hasRecovered)
    inquiry.remark(`Passed only on a rerun: ${listed([...new Set(names)]) || label}.`);
}

/** The failures count against the session until the opening source shows them to be old. */
async function weighFailures(inquiry: Inquiry): Promise<void> {
  const { need, label, present, scope, finding } = inquiry;
  finding.standing = 'failed';
  const opening = await inquiry.opening();
  const found = ageOfFailures(present, opening, scope.renames);
  if (found.age === 'new') throw new Settled({ newFailures: found.names });
  const missing = missingOnTheWay(present, need);
  if (missing.length > 0)
    throw unproven(
      `${label} shows nothing about this change where it cannot load ${listed(missing)}. Build or install that, and validate again. If you cannot, tell the user.`,
    );
  const doubt = found.age === 'unknown' ? found.reason : doubtOfOldFailures(present, opening, inquiry);
  const old = {
    standing: 'passed',
    failingBefore: found.age === 'old' && found.names.length > 0 ? found.names : [label],
  } as const;
  if (doubt === undefined) return void Object.assign(finding, old);
  // A lint or type check that nobody asked for, and that did not work before, cannot be asked of the session. An upgrade can
  // break types, though. Tests have no such excuse, since a dependent would then pass untested.
  const isTainted = opening.around.thinned || (opening.around.reinstalled && need.check.action !== 'lint');
  if (need.isImplied && !inquiry.runsTests && opening.doubt === undefined && !isTainted) throw new Settled(old);

  // The machine may have changed since an earlier job's run.
  const trial = inquiry.trial('opening', scope.base);
  const isFresh = (await inquiry.runsOf(trial)).some(({ at }) => at >= present.at);
  const couldDiffer =
    found.age === 'unknown'
      ? !present.partial
      : (opening.around.serving && !present.around.serving) || (opening.around.thinned && !present.around.thinned);
  if (!isFresh && couldDiffer) throw await inquiry.ask(trial);
  const mayNotLoad = !present.counts?.passed && (found.age === 'old' || present.tests.length === 0);
  const next = inquiry.runsTests && mayNotLoad ? ' Get its tests to run, or tell the user.' : '';
  throw unproven(`${label} fails, and that cannot be put down to the opening source: ${doubt}.${next}`);
}

/** Whether the present source would also pass in a clean checkout. */
async function weighIgnoredFiles(inquiry: Inquiry): Promise<void> {
  const { label, present, scope } = inquiry;
  const { suspects } = present.around;
  const clean = await inquiry.require(inquiry.trial('clean', scope.present));
  if (clean.doubt !== undefined) throw unproven(`${label} may lean on files that Git ignores. ${clean.doubt}`);
  if (
    clean.outcome === 'failed'
      ? ageOfFailures(clean, present, scope.renames).age === 'old'
      : clean.outcome !== 'unavailable'
  )
    return;

  const opening = await inquiry.opening();
  const now = tableOf(clean, scope.renames);
  const lost = [...tableOf(opening, scope.renames)].filter(
    ([key, test]) => test.passed > 0 && now.get(key)?.signatures.length,
  );
  const found = ageOfFailures(clean, opening, scope.renames);
  const wasSound = opening.outcome === 'passed' || (opening.errors.length === 0 && Boolean(opening.counts?.passed));
  if (lost.length === 0 && !(wasSound && found.age === 'new')) {
    inquiry.place = 'view';
    if (suspects.length > 0)
      inquiry.remark(`${label} needs files that Git ignores, as it did before: ${listed(suspects)}.`);
    return;
  }
  const names = found.age === 'new' ? found.names : lost.map(([, test]) => describeTest(test));
  if (suspects.length === 0)
    throw new Settled({
      standing: 'failed',
      newFailures: names,
      note: `${label} passes only on old build output. Build again to see it fail.`,
    });
  throw unproven(
    `${label} passes only with files that Git ignores, which nobody else will have: ${listed(suspects)}. Without them: ${listed(names) || 'it fails'}.`,
  );
}
