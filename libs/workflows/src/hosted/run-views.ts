import type { RunGraph, RunSummary } from '@farhand/view-models';
import { describe } from '../conditions/expression.js';
import { type Edge, TERMINAL, type Workflow, checkpointsOf, targetsOf } from '../definitions/model.js';
import type { WorkflowRun } from '../runs/run.entity.js';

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
  // Nearest to the start first. A set's loop also visits what is added during it.
  const ids = new Set([...path, ...activities.map(({ id }) => id)].slice(0, 1));
  for (const id of ids) for (const { from, to } of transitions) if (from === id) ids.add(to);
  for (const id of [...activities.map(({ id }) => id), ...transitions.map(({ to }) => to)]) ids.add(id);
  ids.delete(TERMINAL);
  const nameOf = (id: string): string =>
    workflow?.activities.get(id)?.definition.name ?? (id === TERMINAL ? 'End' : id);
  return {
    activities: [...ids, TERMINAL].map((id) => ({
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
