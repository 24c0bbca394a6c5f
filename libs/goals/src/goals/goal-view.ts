import { dateOf, unlessEmpty } from '@farhand/protocol';
import { z } from 'zod';
import { type Goal, LIFECYCLES, STEP_STATUSES } from './goal.entity.js';

export const GoalSummary = z.object({
  goal_id: z.string(),
  lifecycle: z.enum(LIFECYCLES),
  revision: z.int(),
  title: z.string(),
  /** Only in its last week. Any change keeps it. */
  deleted_on: z.string().optional(),
});

export const GoalView = z.object({
  summary: GoalSummary,
  objective: z.string(),
  completion_conditions: z.array(z.string()),
  steps: z.array(z.object({ id: z.string(), status: z.enum(STEP_STATUSES), title: z.string() })),
  /** The latest few, newest first. */
  checkpoints: z.array(z.string()).optional(),
  correlations: z.array(z.object({ kind: z.enum(['workflow_session', 'agent_task']), id: z.string() })),
  controller_agent_id: z.string().optional(),
  terminal_reason: z.string().optional(),
});
export type GoalView = z.infer<typeof GoalView>;

export const GoalWritten = z.object({
  created: z.boolean(),
  replayed: z.boolean(),
  state_changed: z.boolean(),
  goal: GoalView,
});
export type GoalWritten = z.infer<typeof GoalWritten>;

export function summaryOf({ id, title, lifecycle, revision, deletesAt }: Goal): z.infer<typeof GoalSummary> {
  return { goal_id: id, lifecycle, revision, title, deleted_on: deletesAt ? dateOf(deletesAt) : undefined };
}

export function viewGoal(goal: Goal): GoalView {
  return {
    summary: summaryOf(goal),
    objective: goal.objective,
    completion_conditions: goal.conditions,
    steps: goal.steps,
    checkpoints: unlessEmpty(
      goal.checkpoints
        .slice(-2)
        .map(({ summary }) => summary)
        .reverse(),
    ),
    correlations: [
      ...goal.sessionIds.map((id) => ({ kind: 'workflow_session' as const, id })),
      ...goal.taskIds.map((id) => ({ kind: 'agent_task' as const, id })),
    ],
    controller_agent_id: goal.controllerId ?? undefined,
    terminal_reason: goal.terminalReason ?? undefined,
  };
}
