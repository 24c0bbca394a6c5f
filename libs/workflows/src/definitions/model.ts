import type { Expression } from '../conditions/expression.js';
import type { Action, ActivityFile, Binding, CheckpointBody, LoopStepFile } from '../format/activity.schema.js';
import type { TechniqueBody } from '../format/technique.schema.js';
import { Variable } from '../format/variable.schema.js';
import { FanOverList, type WorkflowFile } from '../format/workflow.schema.js';
import type { Problem, Site } from './problems.js';

/** The layer that every workflow falls back on. */
export const META = 'meta';
export const TERMINAL = '__terminal__';

/** Variables that the server writes, and nobody else. */
export const EVIDENCE = 'session_evidence';
export const CHILD_RUN = 'child_run';
/** Each branch is a whole context of an agent, and may be a worktree. */
export const MAX_BRANCHES = 32;

/** Each file's text, by its path under the root. */
export type Files = ReadonlyMap<string, string>;

export interface Technique extends TechniqueBody {
  /** `workflow::group::name`; a workflow's root contract is `workflow::TECHNIQUE`. */
  id: string;
  home: string;
  path: string[];
  file: string;
  /** By `inputs.<id>` and `outputs.<id>`. */
  lines: ReadonlyMap<string, number>;
}

interface StepBase {
  id: string;
  /** Unique in the activity: the id, or `loop/id` where another list has used it. */
  key: string;
  site: Site;
  /** Its place among all the activity's steps, in document order. */
  order: number;
  /** Those around it, outermost first. */
  loops: LoopStep[];
  when?: string;
  /** Whether the step is taken. For a loop, whether it makes a first pass. */
  gate?: Expression;
  actions: Action[];
  /** The variables that the agent may set by doing it. */
  writes: string[];
}

export interface TechniqueStep extends StepBase {
  kind: 'technique';
  binding: Binding;
  /** Absent if the name resolves to nothing. */
  technique?: Technique;
}

export interface ActionStep extends StepBase {
  kind: 'action';
}

export interface CheckpointStep extends StepBase, CheckpointBody {
  kind: 'checkpoint';
  /** `workflow::name`, if its body is a fragment. */
  fragment?: string;
}

export interface LoopStep extends StepBase, Pick<LoopStepFile, 'loopType' | 'variable' | 'over' | 'maxIterations'> {
  kind: 'loop';
  continues?: Expression;
  breaks?: Expression;
  steps: Step[];
}

export type Step = TechniqueStep | ActionStep | CheckpointStep | LoopStep;

/** One activity of a fan: once, or once for each element of a list. */
export type FanMember = FanOverList | { activity: string; over?: undefined };
/** An activity, the end, or a fan. */
export type Destination = string | FanMember[];

/** A way out of an activity. One id may stand for several, each with its own condition. */
export interface Exit {
  id: string;
  label?: string;
  to: Destination;
  /**
   * Exits are tried in order. The first `condition` or `default` that is open ends the search, and a `choice` is
   * only one more way that the agent may take. An `answer` is open to nothing but a checkpoint's option.
   */
  takenBy: 'condition' | 'default' | 'choice' | 'answer';
  when?: Expression;
  /** It is passed over while this holds. */
  unless?: Expression;
  /** An answer that names it ends the remaining steps. */
  immediate: boolean;
  site: Site;
}

export interface Activity {
  id: string;
  /** The workflow in which its techniques and fragments are looked for. */
  home: string;
  site: Site;
  /** As written, with step ids, routines and fragments filled in. */
  definition: ActivityFile;
  steps: Step[];
  /** With those inside loops, in document order. */
  allSteps: Step[];
  exits: Exit[];
  /** What its routines declare: the variables that take their outputs, and those that they keep to themselves. */
  routineOutputs: Variable[];
  internals: ReadonlySet<string>;
  techniques: SitedRef[];
}

export interface SitedRef {
  ref: string;
  site: Site;
}

export interface Workflow {
  id: string;
  site: Site;
  definition: WorkflowFile;
  rules: Record<'workflow' | 'activity' | 'universal', string[]>;
  techniques: Record<'workflow' | 'activity', SitedRef[]>;
  activities: ReadonlyMap<string, Activity>;
  /** Its own and its activities', by name. */
  variables: ReadonlyMap<string, Variable>;
  /** Keys in its files that mean nothing here. */
  unknownKeys: Problem[];
  /** Why each of the activity files that were left out did not load. */
  dropped: Problem[];
}

export function checkpointsOf({ allSteps }: Activity): CheckpointStep[] {
  return allSteps.filter((step) => step.kind === 'checkpoint');
}

export function asksPeople({ activities }: Workflow): boolean {
  return [...activities.values()].flatMap(checkpointsOf).some(({ answeredBy }) => answeredBy === 'person');
}

/** What comes before the `#` of one pass's id. */
export function baseId(id: string): string {
  return id.split('#', 1)[0] ?? id;
}

export function effectWrites({ options }: CheckpointStep): string[] {
  return options.flatMap(({ effect }) => Object.keys(effect?.setVariable ?? {}));
}

export function activitiesOf(destination: Destination): string[] {
  return typeof destination === 'string' ? [destination] : destination.map(({ activity }) => activity);
}

/** Every activity that this one can lead to, under any condition. */
export function targetsOf({ exits }: Activity): string[] {
  return [...new Set(exits.flatMap(({ to }) => activitiesOf(to)))];
}

export function fansOf({ activities }: Workflow): FanMember[][] {
  return [...activities.values()].flatMap(({ exits }) => exits.map(({ to }) => to).filter((to) => Array.isArray(to)));
}

/** Where a fan's branches lead. In a workflow that loads, that is one activity: the meeting point. */
export function endsOf(fan: FanMember[], activities: Workflow['activities']): string[] {
  return [...new Set(fan.flatMap(({ activity }) => activities.get(activity) ?? []).flatMap(targetsOf))];
}

/** The variable that holds a slot for each branch of this activity. */
export function slotsName(activity: string): string {
  return `${activity.replaceAll('-', '_')}_outputs`;
}
