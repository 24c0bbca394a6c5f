import type { Expression } from '../conditions/expression.js';
import type { Action, ActivityFile, Binding, CheckpointBody, LoopStepFile } from '../format/activity.schema.js';
import type { TechniqueBody } from '../format/technique.schema.js';
import type { WorkflowFile } from '../format/workflow.schema.js';
import type { Problem, Site } from './problems.js';

/** The layer that every workflow falls back on. */
export const META = 'meta';
export const TERMINAL = '__terminal__';

/** Variables that the server writes, and nobody else. */
export const EVIDENCE = 'session_evidence';
export const CHILD_RUN = 'child_run';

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

export interface Edge {
  /** A decision's branch may have none, and then falls through to the transitions. */
  to?: string;
  condition?: Expression;
  isDefault: boolean;
  label?: string;
  site: Site;
}

export interface Activity {
  id: string;
  /** The workflow in which its techniques and fragments are looked for. */
  home: string;
  site: Site;
  /** As written, with step ids and fragments filled in. */
  definition: ActivityFile;
  steps: Step[];
  /** With those inside loops, in document order. */
  allSteps: Step[];
  transitions: Edge[];
  decisions: Edge[][];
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

/** Every activity that this one can lead to, under any condition. */
export function targetsOf(activity: Activity): string[] {
  const options = checkpointsOf(activity).flatMap((step) => step.options);
  const targets = [
    ...[...activity.decisions.flat(), ...activity.transitions].map(({ to }) => to),
    ...options.map(({ effect }) => effect?.transitionTo),
  ];
  return [...new Set(targets.filter((target) => target !== undefined))];
}
