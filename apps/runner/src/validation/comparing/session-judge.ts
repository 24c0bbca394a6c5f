import {
  type CheckHistory,
  type Departure,
  type JudgedCheck,
  type Judgement,
  NO_JUDGEMENT,
  type Names,
  type OtherStanding,
  checkLabel,
  clip,
  oneLine,
} from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import { shown } from '../../git/raw-path.js';
import { JobFiles } from '../../jobs/job-files.js';
import { ProjectMasks } from '../../programs/masks/project-masks.js';
import type { Project } from '../../projects/project.js';
import { type Base, Baselines } from '../../snapshots/baselines.js';
import { SnapshotStore } from '../../snapshots/snapshot-store.js';
import { maskerFor } from '../mask-report.js';
import type { Need } from '../needs.js';
import { digestOf, focusOf, runsTests } from './focus.js';
import { testsIn } from './inline-tests.js';
import type { CheckFinding, Trial } from './inquiry.js';
import { judgeByCounts, judgeCheck } from './judge-check.js';
import { listed, namesOf } from './names.js';
import { type Recipe, isSpokenFor, judgeOther, recipeOf, subjectOf } from './other-failures.js';
import { RunStore } from './run-store.js';
import { type Scope, Scopes } from './scope.js';
import { unrunChanges } from './unrun-lines.js';

const NAME_LENGTH = 160;
const NOTE_LENGTH = 500;
const LISTED_PATHS = 50;
const LISTED_REMARKS = 8;

/** A run that would settle more, of a needed check or of something else that failed. */
export type Due = Trial & { subject: string } & ({ need: Need } | { recipe: Recipe });

export interface Judged {
  judgement: Judgement;
  /** Absent if the session has no opening snapshot, or has changed nothing. */
  scope?: Scope;
  openedAt: number;
  /** What the verdict needs comes first. */
  due: Due[];
}

/** Says how a session stands on one version of the source, from the runs that are kept. It runs nothing. */
@Injectable()
export class SessionJudge {
  constructor(
    private readonly baselines: Baselines,
    private readonly snapshots: SnapshotStore,
    private readonly scopes: Scopes,
    private readonly runs: RunStore,
    private readonly files: JobFiles,
    private readonly masks: ProjectMasks,
  ) {}

  async judge(project: Project, history: CheckHistory, folder: string): Promise<Judged> {
    const { sessionId, ran, failures, passes, candidate } = history;
    const tree = candidate?.tree ?? folder;
    const {
      opening,
      base,
      openedAt,
      hasTrail,
      unaccepted: left,
      doubt,
    }: Base = candidate
      ? { ...candidate, opening: candidate.base, hasTrail: true }
      : await this.baselines.baseOf(project, sessionId);
    const unaccepted = left && { names: left.paths, count: left.count };
    const unknown = failures.map((): OtherStanding => 'unknown');
    if (base === undefined) return { judgement: { ...NO_JUDGEMENT, others: unknown, doubt }, openedAt, due: [] };
    if (!candidate) await this.baselines.noteChanges(project, sessionId, tree);
    if (tree === opening)
      return {
        judgement: { ...NO_JUDGEMENT, isUnchanged: true, others: unknown, unaccepted, doubt },
        openedAt,
        due: [],
      };

    const scope = await this.scopes.of(project, base, tree, ran);
    const findings: [Need, CheckFinding][] = [];
    for (const need of scope.needed) {
      const parsed = digestOf(focusOf(scope, need).parse);
      const runsOn = (on: string): ReturnType<RunStore['of']> => this.runs.of(project, checkLabel(need.check), on);
      const known = { scope, sessionId, parsed, runsOn };
      const finding = await judgeCheck(need, known);
      const pass =
        finding.present || hasTrail
          ? undefined
          : passes.find(({ check }) => checkLabel(check) === checkLabel(need.check));
      findings.push([need, (pass && (await judgeByCounts(need, known, pass))) ?? finding]);
    }
    const dueOf = (isOptional: boolean): Due[] =>
      findings.flatMap(([need, { due, isOptional: optional = false }]) =>
        due && optional === isOptional ? { ...due, need, subject: checkLabel(need.check) } : [],
      );
    const due = dueOf(false);
    const others: OtherStanding[] = [];
    for (const failure of failures) {
      if (isSpokenFor(failure, scope)) {
        others.push('resolved');
        continue;
      }
      const recipe = recipeOf(this.files, failure);
      const subject = recipe ? subjectOf(recipe) : '';
      const runsOn = async (on: string): ReturnType<RunStore['of']> =>
        (await this.runs.of(project, subject, on)).filter((run) => run.sessionId === sessionId);
      const found = recipe && (await judgeOther(failure, scope, runsOn));
      others.push(found?.standing ?? 'unknown');
      if (recipe && found?.due) due.push({ ...found.due, recipe, subject });
    }
    // What a reviewer would like to know can wait until there is something to review.
    const optional = findings.some(([, { standing }]) => standing === 'failed') ? [] : dueOf(true);

    const judgement: Judgement = {
      isUnchanged: false,
      needed: findings.flatMap(([need, finding]) => (finding.isMoot ? [] : judgedCheck(need, finding))),
      others,
      departures: departuresOf(scope, findings),
      uncovered: namesOf([...scope.uncovered, ...unbuiltIn(findings).map((path) => `${path} (not compiled)`)]),
      unaccepted: base === opening ? undefined : unaccepted,
      remarks: await this.remarksOn(project, scope, findings),
      hasMoreToTell: optional.length > 0,
      doubt: doubt ?? scope.doubt,
    };
    const mask = maskerFor(project.root, await this.masks.inOutput(project));
    return { judgement: masked(judgement, mask), scope, openedAt, due: [...due, ...optional] };
  }

  private async remarksOn(project: Project, { changes }: Scope, findings: [Need, CheckFinding][]): Promise<string[]> {
    const unrun = unrunChanges(
      changes,
      findings.flatMap(([, { present }]) => present ?? []),
    );
    const outputs = (await this.snapshots.of(project).outputs.current()).map(shown);
    const isReinstalled = findings.some(([, { present }]) => present?.around.reinstalled);
    return [
      ...(unrun.length > 0 ? [`Changed lines that no test ran: ${listed(unrun, 5)}.`] : []),
      ...new Set(findings.flatMap(([, { remarks }]) => remarks)),
      ...(isReinstalled ? ['The checks ran with dependencies that were installed or changed in this session.'] : []),
      ...(outputs.length > 0 ? [`Left out of the changes, as a check's own output: ${listed(outputs)}.`] : []),
    ].slice(0, LISTED_REMARKS);
  }
}

function judgedCheck({ check }: Need, finding: CheckFinding): JudgedCheck {
  const { standing, present, due, isOptional, newFailures, failingBefore, note } = finding;
  return {
    ...{ check, standing, note, jobId: present?.jobId, isDue: due !== undefined && !isOptional },
    newFailures: newFailures?.length ? namesOf(newFailures) : undefined,
    failingBefore: failingBefore && namesOf(failingBefore),
  };
}

/** The changed files that were left out of the build by every check whose tests should have covered them. */
function unbuiltIn(findings: [Need, CheckFinding][]): string[] {
  const tests = findings.filter(([{ check, isImplied }]) => runsTests(check) && !isImplied);
  return [...new Set(tests.flatMap(([, { present }]) => present?.unbuilt ?? []))].filter((path) =>
    tests.every(([{ paths }, { present }]) => !paths.includes(path) || present?.unbuilt?.includes(path)),
  );
}

/** A key takes in all that the person is shown, so their word does not stretch to a later change. */
function departuresOf({ changed, changes }: Scope, findings: [Need, CheckFinding][]): Departure[] {
  const ofChecks = [...changed].map(([subject, versions]): Departure => {
    const words = subject.split(/,? /);
    const paths = changes.map(({ path }) => path).filter((path) => words.includes(path) || path === subject);
    return { kind: 'check', subject, paths, key: digestOf([subject, versions]) };
  });
  const ofTests = findings.flatMap(([{ check }, { changed: found }]): Departure | [] => {
    if (!found) return [];
    const subject = checkLabel(check);
    const isNamed = (path: string): number => Number(found.tests.some((test) => test.includes(path)));
    const paths = found.files.map(({ path }) => path).sort((a, b) => isNamed(b) - isNamed(a));
    const versions = found.files.map(({ path, role, is, after = '' }) => [
      path,
      role === 'mixed' ? testsIn(path, after) : is.id,
    ]);
    const key = digestOf([subject, found.tests.map((test) => test.replace(/:\d+:/, ':')).sort(), versions]);
    return { kind: 'tests', subject, tests: namesOf(found.tests), paths: paths.slice(0, LISTED_PATHS), key };
  });
  return [...ofTests, ...ofChecks];
}

/** Tests' names and tools' messages can hold anything. */
function masked(judgement: Judgement, mask: (text: string) => string): Judgement {
  const note = (text: string): string => clip(oneLine(mask(text)), NOTE_LENGTH);
  const names = (list?: Names): Names | undefined =>
    list && { ...list, names: list.names.map((name) => clip(note(name), NAME_LENGTH)) };
  return {
    ...judgement,
    needed: judgement.needed.map((check) => ({
      ...check,
      newFailures: names(check.newFailures),
      failingBefore: names(check.failingBefore),
      note: check.note && note(check.note),
    })),
    departures: judgement.departures.map((departure) => ({ ...departure, tests: names(departure.tests) })),
    remarks: judgement.remarks.map(note),
  };
}
