import { clip, redact } from '@farhand/protocol';
import type { RunBranch, RunGraph, RunSummary } from '@farhand/view-models';
import { describe } from '../conditions/expression.js';
import { type Exit, TERMINAL, type Workflow, activitiesOf, fansOf } from '../definitions/model.js';
import { slotOf } from '../engine/slots.js';
import { branchesInFlight, inFlight, stagesOf } from '../runs/position.js';
import type { WorkflowRun } from '../runs/run.entity.js';

export function summarise(run: WorkflowRun): RunSummary {
  const { id, workflowId, status, waitsForPerson, createdAt, updatedAt, state } = run;
  const { user_request: request } = state.variables;
  return {
    ...{ id, workflowId, status, waitsForPerson, createdAt, updatedAt },
    request: typeof request === 'string' ? request : undefined,
    currentActivity: inFlight(state).join(', ') || undefined,
    projectKey: run.projectKey ?? undefined,
    sessionId: run.sessionId ?? undefined,
    parentId: run.parentId ?? undefined,
  };
}

/** The definition's edges, and any others that the run took. */
export function graphOf({ state }: WorkflowRun, workflow?: Workflow): RunGraph {
  const stages = state.ended ? [...stagesOf(state), [TERMINAL]] : stagesOf(state);
  const path = stages.flat();
  const activities = [...(workflow?.activities.values() ?? [])];
  const edges = new Map<string, RunGraph['transitions'][number]>();
  const add = (from: string, to: string, label?: string, taken = false): void => {
    const key = JSON.stringify([from, to]);
    const labels = [...new Set([edges.get(key)?.label, label])].filter(Boolean);
    edges.set(key, { from, to, label: labels.join(', or ') || undefined, taken });
  };
  for (const { id, exits } of activities) {
    for (const exit of exits) for (const to of activitiesOf(exit.to)) add(id, to, labelOf(exit));
    if (exits.length === 0) add(id, TERMINAL);
  }
  for (const [at, stage] of stages.slice(1).entries())
    for (const from of new Set(stages[at])) for (const to of new Set(stage)) add(from, to, undefined, true);
  const open = branchesInFlight(state);
  for (const { activity, returned } of open.length > 0 ? (state.fan?.branches ?? []) : [])
    if (returned && !open.some((other) => other.activity === activity))
      add(activity, state.fan?.meetsAt ?? '', undefined, true);
  const transitions = [...edges.values()];
  const ids = inOrder([...path, ...activities.map(({ id }) => id)], transitions).filter((id) => id !== TERMINAL);
  const rows = rowsOf([...ids, TERMINAL], workflow ? fansOf(workflow).map(activitiesOf) : stages);
  const nameOf = (id: string): string =>
    workflow?.activities.get(id)?.definition.name ?? (id === TERMINAL ? 'End' : id);
  const current = open.length > 0 ? open.map(({ activity }) => activity) : inFlight(state);
  return {
    activities: rows.flatMap((row, at) =>
      row.map((id) => ({
        ...{ id, name: nameOf(id), row: at, isCurrent: current.includes(id) },
        visits: stages.filter((stage) => stage.includes(id)).length,
      })),
    ),
    transitions,
  };
}

/** Each comes after all that lead to it, except by a way back. So a meeting point is below its branches. */
function inOrder(starts: string[], edges: RunGraph['transitions']): string[] {
  const seen = new Set<string>();
  const finishing = (id: string): string[] => {
    if (seen.has(id)) return [];
    seen.add(id);
    return [
      ...edges
        .filter(({ from }) => from === id)
        .toReversed()
        .flatMap(({ to }) => finishing(to)),
      id,
    ];
  };
  return starts.flatMap((id) => finishing(id).toReversed());
}

/** The activities of a fan stand side by side, in the place of the first of them. */
function rowsOf(ids: string[], fans: string[][]): string[][] {
  const left = new Set(ids);
  const rows: string[][] = [];
  for (const id of left)
    rows.push((fans.find((fan) => fan.includes(id)) ?? [id]).filter((member) => left.delete(member)));
  return rows;
}

export function branchesOf({ state }: WorkflowRun): RunBranch[] {
  return (state.fan?.branches ?? []).map((branch) => {
    const { id, activity, returned, worktree, session } = branch;
    const slot = slotOf(state, branch);
    const subject = id === activity ? undefined : slot && clip(redact(slot.id), 200);
    return { id, activity, subject, returned, worktree, sessionId: session?.id, verdict: slot?.verdict };
  });
}

function labelOf({ id, to, label, when }: Exit): string | undefined {
  return label ?? (when ? describe(when) : id === to ? undefined : id);
}
