import { DomainError, MAX_CHECK_STEPS, checkLabel, installed } from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import { homedir } from 'node:os';
import { join, posix } from 'node:path';
import { RunnerConfig } from '../config/runner-config.js';
import { raw } from '../git/raw-path.js';
import type { ScratchFiles } from '../jobs/job-files.js';
import type { Stage } from '../jobs/job-stages.js';
import { runnable } from '../jobs/script.js';
import { defaultShell } from '../programs/find-program.js';
import type { Project } from '../projects/project.js';
import { SnapshotStore } from '../snapshots/snapshot-store.js';
import { digestOf, focusOf } from './comparing/focus.js';
import { type Recipe, subjectOf } from './comparing/other-failures.js';
import type { RunResult } from './comparing/run.js';
import { RunStore } from './comparing/run-store.js';
import { type Scope, Scopes } from './comparing/scope.js';
import { type Due, SessionJudge } from './comparing/session-judge.js';
import { type Surveyed, Surroundings } from './comparing/surroundings.js';
import { planView } from './comparing/view-plan.js';
import {
  PLAN_FILE,
  type Plan,
  SETTING_FILE,
  SOURCE_FOLDER,
  type Setting,
  type Step,
  type ViewPlan,
} from './driver/plan.js';
import { Planner, buildsFor } from './planner.js';
import type { Course, StageNotes } from './stage-notes.js';

const DRIVER = installed('dist/bundle/driver/main.js');
const DEFAULT_TIMEOUT_SECS = 1800;
/** A test that may have failed by chance is run twice. */
const ATTEMPTS = 2;

export type CheckStage = Stage & { steps: Step[]; notes: StageNotes };

interface Prepared {
  due: Due;
  step: Step;
  timeoutSecs?: number;
  /** A script, which is put into the view so that it finds the project's modules. */
  script?: { path: string; text: string };
}

/** Works out what a check's job runs next, in the folder or on a view. */
@Injectable()
export class StagePlanner {
  constructor(
    private readonly config: RunnerConfig,
    private readonly planner: Planner,
    private readonly snapshots: SnapshotStore,
    private readonly scopes: Scopes,
    private readonly judge: SessionJudge,
    private readonly surroundings: Surroundings,
    private readonly runs: RunStore,
  ) {}

  /** Without a scope, as outside a session, no file gets special attention. */
  inFolder(plan: Plan, scope: Scope | undefined, timeoutSecs?: number, course?: Course): CheckStage {
    const changes = plan.steps.map((step) => (scope && !step.selection ? focusFor(scope, step) : {}));
    return this.stage(plan, { changes }, timeoutSecs, { place: 'folder', course });
  }

  /** The first stage of a job that runs all that is needed. It has no steps if nothing is. */
  async first(project: Project, jobId: string, course: Course, retry: boolean): Promise<CheckStage> {
    const tree = await this.snapshots.fingerprint(project);
    const { scope, judgement, due } = await this.judge.judge(project, course.history, tree);
    const absent = due.flatMap((one) => (one.place === 'folder' && 'need' in one ? one.need.check : []));
    const unpassed = judgement.needed.flatMap(({ check, standing }) => (retry && standing !== 'passed' ? check : []));
    const checks = course.history.candidate ? [] : [...absent, ...unpassed].slice(0, MAX_CHECK_STEPS);
    const onView = checks.length === 0 ? await this.next(project, jobId, course, tree) : undefined;
    if (onView) return onView;
    const source = this.scopes.sourceOf(project, tree);
    const plans = (await Promise.all(checks.map((check) => this.planner.planWhole(project, source, check)))).flatMap(
      (plan) => plan ?? [],
    );
    const steps = plans.flatMap((plan) => plan.steps);
    return this.inFolder(
      { root: project.root, steps, requireTests: false },
      scope,
      course.timeoutSecs ?? timeFor(plans),
      course,
    );
  }

  /** The runs that are due on one view. A check that disturbed the folder, or was disturbed there, gets a view too. */
  async next(project: Project, jobId: string, given: Course, tree: string): Promise<CheckStage | undefined> {
    const { history } = given;
    const { scope, openedAt, due } = await this.judge.judge(project, history, tree);
    const keyOf = ({ subject, tree: on, place }: Due): string => digestOf([subject, on, place]);
    const open = due.filter((one) => given.begun.filter((key) => key === keyOf(one)).length < ATTEMPTS);
    const [lead] = open;
    if (!scope || !lead) return undefined;
    // A command has a time limit of its own, and may leave anything behind.
    const isAlone = (one: Due): boolean => 'recipe' in one;
    const group = open.filter(
      (one) => one === lead || (one.tree === lead.tree && one.place === lead.place && !isAlone(one) && !isAlone(lead)),
    );
    const course = { ...given, begun: [...given.begun, ...group.map(keyOf)] };
    const surveyed = await this.surroundings.survey(project, scope, history.sessionId, openedAt, tree);
    const place = lead.place === 'folder' ? 'view' : lead.place;

    const settle = (one: Due, result: Pick<RunResult, 'outcome' | 'problem'>): Promise<void> => {
      const parsed = digestOf('need' in one ? focusOf(scope, one.need).parse : []);
      const facts = {
        jobId,
        sessionId: history.sessionId,
        at: Date.now(),
        place,
        parsed,
        obstructed: false,
        isControl: one.purpose === 'clean',
      };
      return this.runs.add(project, one.subject, one.tree, {
        ...result,
        ...facts,
        tests: [],
        errors: [],
        around: surveyed.around,
      });
    };
    const refused = async (some: Due[], error: unknown): Promise<undefined> => {
      if (!(error instanceof DomainError)) throw error;
      for (const one of some) await settle(one, { outcome: 'unavailable', problem: error.message });
      return undefined;
    };

    const prepared: Prepared[] = [];
    for (const one of group.slice(0, MAX_CHECK_STEPS)) {
      const ready = await this.prepare(project, one).catch((error: unknown) => refused([one], error).then(() => null));
      if (ready) prepared.push(ready);
      // That version of the source has no such check.
      else if (ready === undefined) await settle(one, { outcome: 'zero_tests' });
    }
    const stage =
      prepared.length > 0 &&
      (await this.onView(project, tree, scope, prepared, surveyed, course).catch((error: unknown) =>
        refused(
          prepared.map((one) => one.due),
          error,
        ),
      ));
    return stage || this.next(project, jobId, course, tree);
  }

  private async prepare(project: Project, due: Due): Promise<Prepared | undefined> {
    if ('recipe' in due) return { due, ...(await fromRecipe(project, due.recipe)) };
    const source = this.scopes.sourceOf(project, due.tree);
    const { steps: [step] = [], timeoutSecs } = (await this.planner.planWhole(project, source, due.need.check)) ?? {};
    const builds = due.place === 'bare' ? await buildsFor(project, source, due.need.check) : [];
    return step && { due, timeoutSecs, step: { ...step, builds } };
  }

  private async onView(
    project: Project,
    folder: string,
    scope: Scope,
    prepared: Prepared[],
    { around, hidden }: Surveyed,
    course: Course,
  ): Promise<CheckStage> {
    const [{ due: lead, script }] = prepared as [Prepared];
    const { view, blobs } = await planView(this.snapshots.of(project).objects, folder, scope, lead, hidden);
    if (script) addFile(view, blobs, script);
    // A copy puts its own path into a command line, but not into a script, nor where the home folder stands for a part.
    const fromHome = project.root.startsWith(`${homedir()}/`) && project.root.slice(homedir().length);
    const said = 'recipe' in lead && 'command' in lead.recipe ? JSON.stringify(lead.recipe.command) : '';
    if (script?.text.includes(project.root) ?? (fromHome && said.replaceAll(project.root, '').includes(fromHome)))
      view.anchored.push('the command');
    const changes = prepared.map(({ due }) => {
      if (!('need' in due)) return {};
      const focus = focusOf(scope, due.need);
      return due.purpose === 'present' ? focus : { parse: focus.parse };
    });
    const plan = { root: project.root, steps: prepared.map(({ step }) => step), requireTests: false };
    const notes = {
      place: lead.place === 'bare' ? 'bare' : 'view',
      view: { tree: lead.tree, folder, around },
      course,
    } as const;
    return this.stage(
      plan,
      { changes, view },
      course.timeoutSecs ?? timeFor(prepared),
      notes,
      blobs,
      prepared.map(({ due }) => due),
    );
  }

  private stage(
    plan: Plan,
    setting: Setting,
    timeoutSecs = DEFAULT_TIMEOUT_SECS,
    notes: Omit<StageNotes, 'steps'>,
    blobs: ScratchFiles = {},
    due: Due[] = [],
  ): CheckStage {
    const steps = plan.steps.map((step, at) => ({
      check: step.check,
      subject: due[at]?.subject ?? subjectOf({ step }),
      parsed: digestOf(setting.changes[at]?.parse ?? []),
      isControl: due[at]?.purpose === 'clean',
    }));
    return {
      argv: [process.execPath, DRIVER],
      scratchFiles: { [PLAN_FILE]: JSON.stringify(plan), [SETTING_FILE]: JSON.stringify(setting), ...blobs },
      timeoutSecs: Math.min(timeoutSecs, this.config.settings.policy.max_timeout_secs),
      onView: setting.view !== undefined,
      notes: { ...notes, steps },
      steps: plan.steps,
    };
  }
}

function focusFor(scope: Scope, { check }: Step): Setting['changes'][number] {
  return focusOf(
    scope,
    scope.needed.find((need) => checkLabel(need.check) === checkLabel(check)),
  );
}

function timeFor(plans: { timeoutSecs?: number }[]): number {
  return Math.max(1, ...plans.map(({ timeoutSecs = DEFAULT_TIMEOUT_SECS }) => timeoutSecs));
}

async function fromRecipe(project: Project, recipe: Recipe): Promise<Omit<Prepared, 'due'>> {
  if ('step' in recipe) return recipe;
  const { command, timeoutSecs } = recipe;
  const dir = (await project.resolve(recipe.cwd)).realPath;
  const plain = (argv: string[]): Omit<Prepared, 'due'> => ({
    timeoutSecs,
    step: {
      check: { action: 'command', dir },
      command: argv[0] ?? '',
      argv,
      cwd: join(project.root, dir),
      format: 'declared',
    },
  });
  if ('argv' in command) return plain(command.argv);
  if ('shell' in command) return plain([command.program ?? (await defaultShell()), '-c', command.shell]);
  const { interpreter, extension, text } = await runnable(command.language, command.script);
  const name = `.farhand-script.${extension}`;
  return { ...plain([...interpreter, name, ...command.args]), script: { path: posix.join(dir, name), text } };
}

function addFile(view: ViewPlan, blobs: ScratchFiles, { path, text }: { path: string; text: string }): void {
  view.write.push({ path: raw(path), mode: '100644', id: 'script' });
  blobs[`${SOURCE_FOLDER}/script`] = text;
}
