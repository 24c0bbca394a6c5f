import { type CheckStanding, checkLabel } from '@farhand/protocol';
import type { Need } from '../needs.js';
import { runsTests } from './focus.js';
import type { Place, Run } from './run.js';
import type { Changed, Scope } from './scope.js';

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
  /** The check is only implied, and cannot run here. */
  isMoot?: boolean;
  newFailures?: string[];
  failingBefore?: string[];
  note?: string;
  /** The tests that a person must judge, and the changed files that hold or serve them. */
  changed?: { tests: string[]; files: Changed[] };
  remarks: string[];
}

export interface Known {
  scope: Pick<Scope, 'base' | 'present' | 'changes' | 'renames' | 'withOpeningTests' | 'withOpeningCode'>;
  sessionId: string;
  /** As `Run.parsed` must be. */
  parsed: string;
  /** The check's runs on a tree, oldest first. */
  runsOn: (tree: string) => Promise<Run[]>;
}

/** Thrown to end an inquiry, with a conclusion or with the run that it lacks. */
export class Settled extends Error {
  constructor(readonly finding: Partial<CheckFinding>) {
    super();
  }
}

export function unproven(note: string): Settled {
  return new Settled({ standing: 'unproven', note: note.trim() });
}

/** Whether a run says nothing about its source. */
export function isVoid({ outcome, doubt }: Run): boolean {
  return outcome === 'unavailable' || outcome === 'interrupted' || doubt !== undefined;
}

/** The judging of one needed check, once it has run on the present source: what is found, and which runs may be compared with that. */
export class Inquiry {
  readonly finding: CheckFinding;
  readonly label: string;
  readonly runsTests: boolean;
  readonly scope: Known['scope'];
  /** Bare, unless the opening source itself cannot do without the ignored files. */
  place: Place = 'bare';

  constructor(
    readonly need: Need,
    readonly present: Run,
    private readonly known: Known,
  ) {
    this.finding = { standing: 'passed', present, remarks: [] };
    this.label = checkLabel(need.check);
    this.runsTests = runsTests(need.check);
    this.scope = known.scope;
  }

  remark(text: string): void {
    this.finding.remarks.push(text);
  }

  trial(purpose: Trial['purpose'], tree: string): Trial {
    return { purpose: tree === this.scope.base ? 'opening' : purpose, tree, place: this.place };
  }

  /** The runs that had the same dependencies, oldest first. One that came to nothing is tried again after each new run. */
  async runsOf({ purpose, tree, place }: Trial): Promise<Run[]> {
    const { present, scope, known } = this;
    return (await known.runsOn(tree)).filter((run) => {
      const { installedAt, reinstalled, suspects, mayBeStale } = run.around;
      const isAsGoodAsBare = suspects.length === 0 && !mayBeStale;
      const isPlaced =
        run.place === place || (purpose !== 'clean' && (place === 'bare' ? isAsGoodAsBare : run.place === 'folder'));
      const predatesInstall =
        tree === scope.base && run.sessionId === known.sessionId && !reinstalled && run.counts?.passed !== 0;
      return (
        isPlaced &&
        (installedAt === present.around.installedAt || predatesInstall) &&
        !(isVoid(run) && run.at < present.at)
      );
    });
  }

  async require(trial: Trial): Promise<Run> {
    const run = (await this.runsOf(trial)).at(-1);
    if (!run) throw await this.ask(trial);
    return run;
  }

  /** The best run on the opening source. */
  async opening(): Promise<Run> {
    const { present } = this;
    const trial = this.trial('opening', this.scope.base);
    const hasSyntaxErrors = present.errors.some(({ code }) => code === 'syntax');
    const runs = (await this.runsOf(trial)).filter(({ parsed }) => !hasSyntaxErrors || parsed === present.parsed);
    const run = runs.findLast(({ around }) => !around.reinstalled && !around.thinned && !around.serving) ?? runs.at(-1);
    if (!run) throw await this.ask(trial);
    return run;
  }

  /** Where the dependencies have changed since the present run, no new run can be compared with it. */
  async ask(trial: Trial, { isOptional = false } = {}): Promise<Settled> {
    const { present, scope, finding } = this;
    const latest = (await this.known.runsOn(trial.tree)).at(-1);
    const isOutdated = latest && latest.at > present.at && latest.around.installedAt !== present.around.installedAt;
    const due: Trial = isOutdated ? { purpose: 'present', tree: scope.present, place: 'folder' } : trial;
    const standing = finding.standing === 'passed' && !isOptional ? 'not_compared' : finding.standing;
    return new Settled({ standing, due, isOptional });
  }
}
