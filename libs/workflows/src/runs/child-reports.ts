import { type EntityManager, In } from 'typeorm';
import { CHILD_RUN } from '../definitions/model.js';
import type { Turn } from '../engine/turn.js';
import type { ChildReport } from './run-state.js';
import { WorkflowRun } from './run.entity.js';

/**
 * The parent fetches the reports, so none can be lost between two runs' transactions. Each is given once, so only a
 * turn whose result goes to the agent may hear them.
 */
export async function hearFromChildren(turn: Turn, manager: EntityManager): Promise<void> {
  const silent = turn.state.children.filter(({ reported }) => !reported);
  if (silent.length === 0) return;
  const where = { id: In(silent.map(({ index }) => index)), status: 'completed' as const };
  for (const child of await manager.find(WorkflowRun, { where, order: { updatedAt: 'ASC' } })) {
    const report = reportOf(child);
    for (const entry of silent) entry.reported ||= entry.index === child.id;
    turn.state.variables[CHILD_RUN] = report;
    turn.childReports.push(report);
    turn.record('child_completed', { child: child.id, workflow: child.workflowId });
  }
}

export function reportOf({ id, workflowId, state: { variables, changed, artifacts } }: WorkflowRun): ChildReport {
  const set = Object.entries(variables).filter(([name]) => changed.includes(name));
  return { session_index: id, workflow: workflowId, variables: Object.fromEntries(set), artifacts };
}
