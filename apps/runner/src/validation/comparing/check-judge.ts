import { type CheckStanding, checkLabel } from '@farhand/protocol';
import type { Need } from '../needs.js';
import { isNamedAsTest } from '../test-paths.js';
import { ageOfFailures, doubtOfOldFailures } from './failure-age.js';
import { countTestsIn } from './inline-tests.js';
import { listed } from './names.js';
import type { Place, Run } from './run.js';
import type { Changed, Scope } from './scope.js';
import { bentErrors, bentTests, passingOnlyIn, silencedTests } from './test-changes.js';
import { type Tally, describeTest, tableOf } from './test-table.js';

/** A run that a judgement asks for. */
export interface Trial {
  purpose: 'present' | 'clean' | 'opening' | 'opening_tests' | 'opening_code';
  tree: string;
  place: Place;
}

export interface CheckFinding {
  standing: CheckStanding;
  present?: Run;
  due?: Trial;
  /** `due` would only add to the remarks. */
  isOptional?: boolean;
  /** It is only implied, and cannot run here. */
  isMoot?: boolean;
  newFailures?: string[];
  failingBefore?: string[];
  note?: string;
  /** The tests that a person must judge, and the changed files that hold or serve them. */
  changed?: { tests: string[]; files: Changed[] };
  remarks: string[];
}

export interface Circumstance {
  scope: Scope;
  sessionId: string;
  /** As `Run.parsed` must be. */
  parsed: string;
  /** The check's runs on a tree, oldest first. */
  runsOn: (tree: string) => Promise<Run[]>;
}

/** Ends a judgement early. */
class Settled extends Error {
  constructor(readonly finding: Partial<CheckFinding>) {
    super();
  }
}

/** Applies the table in docs/validation.md to the runs of one needed check, and asks for the first that is missing. */
export class CheckJudge {
  private readonly finding: CheckFinding = { standing: 'passed', remarks: [] };
  private readonly label: string;
  private readonly scope: Scope;
  private readonly runsTests: boolean;
  /** Bare, unless the opening source itself cannot do without the ignored files. */
  private place: Place = 'bare';

  private constructor(
    private readonly need: Need,
    private readonly given: Circumstance,
  ) {
    this.label = checkLabel(need.check);
    this.scope = given.scope;
    this.runsTests = !['check', 'lint', 'format_check'].includes(need.check.action);
  }

  static async judge(need: Need, given: Circumstance): Promise<CheckFinding> {
    const judge = new CheckJudge(need, given);
    try {
      await judge.weigh();
      return judge.finding;
    } catch (error) {
      if (error instanceof Settled) return { ...judge.finding, ...error.finding };
      throw error;
    }
  }

  private async weigh(): Promise<void> {
    const present = await this.present();
    const { outcome, around } = present;
    if (outcome === 'unavailable' && this.need.isImplied && !around.reinstalled) {
      this.remark(`${this.label} did not run: ${present.problem ?? ''}`);
      throw new Settled({ isMoot: true });
    }
    if (outcome === 'unavailable')
      throw new Settled({ standing: 'unavailable', note: `${this.label} cannot run: ${present.problem ?? ''}` });
    if (present.doubt !== undefined) throw this.unproven(`${this.label} proves nothing. ${present.doubt}`);
    if (outcome === 'failed') await this.weighFailures(present, await this.opening(present, 'failed'));
    if (around.edited.length > 0)
      throw this.unproven(
        `The checks ran with files that were changed outside the source: ${listed(around.edited)}. Restore or reinstall them.`,
      );
    if (!this.runsTests) return;
    if (outcome === 'zero_tests' && !this.need.isImplied) this.finding.standing = 'zero_tests';
    if (around.suspects.length > 0 || around.mayBeStale) await this.weighIgnoredFiles(present);
    const openingForm = await this.weighTestChanges(present);
    if (outcome !== 'zero_tests') await this.weighNewTests(present, openingForm);
  }

  private async present(): Promise<Run> {
    const { sessionId, parsed, runsOn } = this.given;
    const runs = (await runsOn(this.scope.present)).filter(
      (run) =>
        run.sessionId === sessionId && run.place !== 'bare' && run.parsed === parsed && run.outcome !== 'interrupted',
    );
    const latest = runs.at(-1);
    if (!latest)
      throw new Settled({
        standing: 'not_run',
        due: { purpose: 'present', tree: this.scope.present, place: 'folder' },
      });
    const flaky = runs.flatMap((run) => bentTests(run, latest, this.scope.renames).map(describeTest));
    const hasRecovered = latest.outcome === 'passed' && runs.some(({ outcome }) => outcome === 'failed');
    if (flaky.length > 0 || hasRecovered)
      this.remark(`Passed only on a rerun: ${listed([...new Set(flaky)]) || this.label}.`);
    return (this.finding.present = latest);
  }

  /** The runs on other source that had the same dependencies. One that could not be made is tried again after each new run. */
  private async comparable(present: Run, { tree, place }: Omit<Trial, 'purpose'>): Promise<Run[]> {
    const { sessionId } = this.given;
    const isClean = ({ place: where, around }: Run): boolean =>
      where === 'bare' || (around.suspects.length === 0 && !around.mayBeStale);
    return (await this.given.runsOn(tree)).filter((run) => {
      const predatesInstall =
        tree === this.scope.base &&
        run.sessionId === sessionId &&
        !run.around.reinstalled &&
        run.outcome !== 'unavailable';
      const isVoid = run.outcome === 'unavailable' || run.outcome === 'interrupted' || run.doubt !== undefined;
      const isPlaced =
        place === 'bare' ? (tree === this.scope.present ? run.place === 'bare' : isClean(run)) : run.place !== 'bare';
      return (
        isPlaced &&
        (run.around.installedAt === present.around.installedAt || predatesInstall) &&
        !(isVoid && run.at < present.at)
      );
    });
  }

  private async require(present: Run, trial: Trial, meanwhile: CheckStanding = 'not_compared'): Promise<Run> {
    const run = (await this.comparable(present, trial)).at(-1);
    if (!run) throw this.due(trial, meanwhile);
    return run;
  }

  private async opening(present: Run, meanwhile?: CheckStanding): Promise<Run> {
    const trial: Trial = { purpose: 'opening', tree: this.scope.base, place: this.place };
    const hasSyntaxErrors = present.errors.some(({ code }) => code === 'syntax');
    const runs = (await this.comparable(present, trial)).filter(
      ({ parsed }) => !hasSyntaxErrors || parsed === present.parsed,
    );
    const run = runs.findLast(({ around }) => !around.reinstalled && !around.serving) ?? runs.at(-1);
    if (!run) throw this.due(trial, meanwhile);
    return run;
  }

  private async weighFailures(present: Run, opening: Run): Promise<void> {
    const { isImplied, check } = this.need;
    const found = ageOfFailures(present, opening, this.scope.renames);
    if (found.age === 'new') throw new Settled({ standing: 'failed', newFailures: found.names });
    const doubt =
      found.age === 'unknown' ? found.reason : doubtOfOldFailures(present, opening, { runsTests: this.runsTests });
    this.finding.failingBefore = found.age === 'old' && found.names.length > 0 ? found.names : [this.label];
    if (doubt === undefined) return;
    // What nobody asked for, and did not work before, cannot be asked of the session. An upgrade can break types, though.
    const didNotWork =
      opening.outcome !== 'passed' &&
      opening.doubt === undefined &&
      (check.action === 'lint' || !opening.around.reinstalled);
    if (isImplied && didNotWork) throw new Settled({});
    // The machine may have changed since an earlier job's run.
    const fresh = (await this.comparable(present, { tree: this.scope.base, place: this.place })).some(
      ({ at }) => at >= present.at,
    );
    const couldDiffer = found.age === 'unknown' ? !present.partial : opening.around.serving && !present.around.serving;
    if (!fresh && couldDiffer)
      throw this.due({ purpose: 'opening', tree: this.scope.base, place: this.place }, 'failed');
    throw this.unproven(`${this.label} fails, and may have failed before: ${doubt}.`, { failingBefore: undefined });
  }

  /** Whether the present source would also pass in a clean checkout. */
  private async weighIgnoredFiles(present: Run): Promise<void> {
    const { renames } = this.scope;
    const { suspects } = present.around;
    const clean = await this.require(present, { purpose: 'clean', tree: this.scope.present, place: 'bare' });
    if (clean.doubt !== undefined)
      throw this.unproven(`${this.label} may lean on files that Git ignores. ${clean.doubt}`);
    const isAsGood =
      ageOfFailures(clean, present, renames).age === 'old' ||
      (clean.outcome === present.outcome && clean.outcome !== 'failed');
    if (isAsGood) return;
    const opening = await this.opening(present);
    const stillPassing = tableOf(clean, renames);
    const lost = [...tableOf(opening, renames)].flatMap(([key, test]) =>
      test.passed > 0 && stillPassing.get(key)?.signatures.length ? describeTest(test) : [],
    );
    const found = ageOfFailures(clean, opening, renames);
    const wasSound = opening.outcome === 'passed' || (opening.errors.length === 0 && (opening.counts?.passed ?? 0) > 0);
    if (lost.length === 0 && !(wasSound && found.age === 'new')) {
      this.place = 'view';
      if (suspects.length > 0)
        this.remark(`${this.label} needs files that Git ignores, as it did before: ${listed(suspects)}.`);
      return;
    }
    const names = found.age === 'new' ? found.names : lost;
    if (suspects.length === 0)
      throw new Settled({
        standing: 'failed',
        newFailures: names,
        note: `${this.label} passes only on old build output. Build again to see it fail.`,
      });
    throw this.unproven(
      `${this.label} passes only with files that Git ignores, which nobody else will have: ${listed(suspects)}. Without them: ${listed(names) || 'it fails'}.`,
    );
  }

  /** Returns the run that shows the opening tests on the present code. */
  private async weighTestChanges(present: Run): Promise<Run> {
    const { renames, base, changes } = this.scope;
    const files = this.changedTests();
    const isAddition = ({ before, role }: Changed): boolean => before === undefined && role === 'test';
    const testFiles = new Set(present.tests.map(({ path }) => path));
    const isHarmless = files.every((file) => isAddition(file) && present.isolated && testFiles.has(file.path));
    // With the code as it was, what was only added or may not be a fixture has nothing to hide.
    const trees = isHarmless
      ? []
      : this.scope.withOpeningTests.filter(
          (tree) => tree !== base || files.some((file) => !isAddition(file) && file.role !== 'fixture'),
        );
    const forms: Run[] = [];
    const bent: Tally[] = [];
    const unnamed: string[] = [];
    for (const tree of trees) {
      const form = await this.openingForm(present, tree, files, bent);
      forms.push(form);
      unnamed.push(...bentErrors(form, present, renames));
      if (form.outcome === 'failed' && form.partial && present.outcome !== 'failed')
        unnamed.push(...files.map(({ path }) => path));
    }

    const [form = present] = forms;
    const mayHaveGone = changes.some(
      ({ path, role, before, after }) =>
        (after === undefined && role !== 'prose' && role !== 'test') ||
        (role === 'mixed' && countTestsIn(path, after ?? '') < countTestsIn(path, before ?? '')),
    );
    const isKnown = (await this.comparable(present, { tree: base, place: this.place })).length > 0;
    const isSuspect =
      Boolean(form.counts?.skipped) || unnamed.length > 0 || mayHaveGone || form.outcome === 'zero_tests';
    const silenced =
      form.counts || form.errors.length > 0
        ? isKnown || isSuspect
          ? silencedTests(await this.opening(present), form, renames)
          : []
        : [];

    const now = tableOf(present, renames);
    const isStillThere = ({ path = '', name }: Tally): number => Number(Boolean(now.get(`${path}\0${name}`)?.passed));
    // One error can keep a whole package's tests from running, and says more than their names do.
    const tests = [...bent, ...silenced.filter((test) => !isStillThere(test))].map(describeTest);
    const all = [
      ...new Set([
        ...tests,
        ...unnamed,
        ...(unnamed.length > 0 ? [] : silenced.filter(isStillThere).map(describeTest)),
      ]),
    ];
    if (all.length > 0) this.finding.changed = { tests: all, files };
    const removed = form === present ? [] : passingOnlyIn(form, present, renames).map(describeTest);
    if (removed.length > 0) this.remark(`Removed, renamed or skipped, though they still pass: ${listed(removed)}.`);
    return form;
  }

  /** Adds the tests that fail in their opening form to `bent`. */
  private async openingForm(present: Run, tree: string, files: Changed[], bent: Tally[]): Promise<Run> {
    const { renames, base } = this.scope;
    const trial: Trial = { purpose: tree === base ? 'opening' : 'opening_tests', tree, place: this.place };
    const form = await this.require(present, trial);
    if (form.doubt !== undefined || form.outcome === 'unavailable' || form.outcome === 'interrupted')
      throw this.unproven(
        `The opening tests of ${this.label} could not be run on the present code. ${form.doubt ?? form.problem ?? ''}`,
      );
    const failing = bentTests(form, present, renames);
    const isUntouched = ({ path }: Tally): boolean =>
      path !== undefined &&
      files.every((file) => file.path !== path && !file.path.startsWith(`${path}/`) && path !== '.');
    // Where only other test files changed, chance is the likelier cause.
    const mayBeChance =
      failing.length > 0 && failing.every(isUntouched) && files.every(({ path }) => isNamedAsTest(path));
    const runs = await this.comparable(present, trial);
    if (mayBeChance && runs.length < 2) throw this.due(trial, 'not_compared');
    const earlier = mayBeChance ? runs.at(-2) : undefined;
    const again = earlier && new Set(bentTests(earlier, present, renames).map(describeTest));
    bent.push(...failing.filter((test) => again?.has(describeTest(test)) ?? true));
    return form;
  }

  /** Whether the tests that the session added or altered would have noticed if its change were missing. */
  private async weighNewTests(present: Run, openingForm: Run): Promise<void> {
    const { renames, base, withOpeningCode: tree } = this.scope;
    const files = this.changedTests().filter(({ after, role }) => after !== undefined && role !== 'fixture');
    if (files.length === 0 || tree === base || tree === this.scope.present) return;
    const added = new Set(files.filter(({ before }) => before === undefined).map(({ path }) => path));
    const [now, before] = [tableOf(present, renames), tableOf(openingForm, renames)];
    const isNew = (key: string, { path = '' }: Tally): boolean =>
      openingForm === present ? added.has(path) : !before.has(key) && openingForm.errors.length === 0;

    const trial: Trial = { purpose: 'opening_code', tree, place: this.place };
    const run = (await this.comparable(present, trial)).at(-1);
    if (!run) throw new Settled({ due: trial, isOptional: true });
    if (run.doubt !== undefined || run.outcome === 'unavailable' || run.outcome === 'interrupted') return;
    const without = tableOf(run, renames);
    const fresh = [...now].filter(([key, test]) => test.passed > 0 && isNew(key, test));
    const idle = fresh
      .filter(([key]) => without.get(key)?.passed && !without.get(key)?.signatures.length)
      .map(([, test]) => describeTest(test));
    const showing = bentTests(run, present, renames).map(describeTest);
    const doesNotLoad =
      bentErrors(run, present, renames).length > 0 ||
      (run.partial && run.outcome === 'failed' && present.outcome !== 'failed');
    if (showing.length > 0) this.remark(`Fail without the change, as they should: ${listed(showing)}.`);
    else if (doesNotLoad) this.remark(`The changed tests of ${this.label} do not pass without the change.`);
    if (idle.length > 0) this.remark(`New, but pass without the change: ${listed(idle)}.`);
    else if (showing.length === 0 && !doesNotLoad)
      this.remark(`The changed tests of ${this.label} pass without the change too.`);
  }

  /** Any package may use a helper or a fixture, but a test file belongs to the check that covers it. */
  private changedTests(): Changed[] {
    const own = new Set(this.need.paths);
    return this.scope.changes.filter(({ path, role }) =>
      role === 'mixed' || (role === 'test' && isNamedAsTest(path))
        ? own.has(path)
        : role === 'test' || role === 'fixture',
    );
  }

  private remark(text: string): void {
    this.finding.remarks.push(text);
  }

  private due(trial: Trial, meanwhile: CheckStanding = 'not_compared'): Settled {
    const standing = meanwhile === 'not_compared' && this.finding.standing === 'zero_tests' ? 'zero_tests' : meanwhile;
    return new Settled({
      standing,
      due: trial,
      failingBefore: meanwhile === 'failed' ? undefined : this.finding.failingBefore,
    });
  }

  private unproven(note: string, rest: Partial<CheckFinding> = {}): Settled {
    return new Settled({ standing: 'unproven', note: note.trim(), ...rest });
  }
}
