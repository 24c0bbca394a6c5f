import { describe } from '../conditions/expression.js';
import { type Edge, TERMINAL, type Workflow, checkpointsOf, targetsOf } from '../definitions/model.js';
import type { RunStatus, WorkflowRun } from '../runs/run.entity.js';

export interface RunSummary {
  id: string;
  workflowId: string;
  status: RunStatus;
  waitsForPerson: boolean;
  /** What the user asked for. It is an agent's text. */
  request?: string;
  currentActivity?: string;
  projectKey?: string;
  sessionId?: string;
  parentId?: string;
  createdAt: number;
  updatedAt: number;
}

export interface RunGraph {
  /** `__terminal__` is the end, and is among them. */
  activities: { id: string; name: string; visits: number }[];
  transitions: { from: string; to: string; label?: string; taken: boolean }[];
}

export interface WaitingCheckpoint {
  /** Send it back with the answer. It differs each time that a checkpoint is asked. */
  ticket: string;
  id: string;
  message: string;
  options: { id: string; label: string; description?: string }[];
  forPerson: boolean;
  /** It is a person's, and this user may give it. */
  mayAnswer: boolean;
  askedAt: number;
}

export interface RunDetail extends RunSummary {
  title: string;
  version: string;
  graph: RunGraph;
  /** Why the graph holds only the path, if the definition no longer loads. */
  problem?: string;
  /** The activities entered, in order. */
  path: string[];
  checkpoint?: WaitingCheckpoint;
  children: string[];
}

export function summarise(run: WorkflowRun): RunSummary {
  const { id, workflowId, status, waitsForPerson, createdAt, updatedAt, state } = run;
  const { user_request: request } = state.variables;
  return {
    ...{ id, workflowId, status, waitsForPerson, createdAt, updatedAt },
    request: typeof request === 'string' ? request : undefined,
    currentActivity: state.ended ? undefined : state.visit?.activity,
    projectKey: run.projectKey ?? undefined,
    sessionId: run.sessionId ?? undefined,
    parentId: run.parentId ?? undefined,
  };
}

/** The definition's edges, and any others that the run took. */
export function graphOf({ state }: WorkflowRun, workflow?: Workflow): RunGraph {
  const path = state.ended ? [...state.path, TERMINAL] : state.path;
  const activities = [...(workflow?.activities.values() ?? [])];
  const edges = new Map<string, RunGraph['transitions'][number]>();
  const add = (from: string, to: string, label?: string, taken = false): void => {
    const key = JSON.stringify([from, to]);
    const labels = [...new Set([edges.get(key)?.label, label])].filter(Boolean);
    edges.set(key, { from, to, label: labels.join(', or ') || undefined, taken });
  };
  for (const activity of activities) {
    for (const edge of [...activity.decisions.flat(), ...activity.transitions])
      if (edge.to) add(activity.id, edge.to, labelOf(edge));
    for (const { effect, label } of checkpointsOf(activity).flatMap(({ options }) => options))
      if (effect?.transitionTo) add(activity.id, effect.transitionTo, label);
    if (targetsOf(activity).length === 0) add(activity.id, TERMINAL);
  }
  for (const [at, to] of path.slice(1).entries()) add(path[at] ?? '', to, undefined, true);

  const transitions = [...edges.values()];
  const ids = new Set([...activities.map(({ id }) => id), ...path, ...transitions.map(({ to }) => to), TERMINAL]);
  const nameOf = (id: string): string =>
    workflow?.activities.get(id)?.definition.name ?? (id === TERMINAL ? 'End' : id);
  return {
    activities: [...ids].map((id) => ({
      id,
      name: nameOf(id),
      visits: path.filter((entered) => entered === id).length,
    })),
    transitions,
  };
}

function labelOf({ label, condition }: Edge): string | undefined {
  return label ?? (condition && describe(condition));
}
