import { dateOf } from '@farhand/protocol';
import { z } from 'zod';
import { ATTEMPT_STATES } from './attempt.entity.js';
import { TASK_STATES, type Task } from './task.entity.js';

export const TaskSummary = z.object({
  task_id: z.string(),
  state: z.enum(TASK_STATES),
  assignee_agent_id: z.string().optional(),
  referenced_project_id: z.string().optional(),
  title: z.string(),
  /** Only in its last week. Any change keeps it. */
  deleted_on: z.string().optional(),
});
export type TaskSummary = z.infer<typeof TaskSummary>;

export const AttemptView = z.object({
  attempt_id: z.string(),
  attempt_ref: z.string(),
  attempt_fence: z.int(),
  task_id: z.string(),
  state: z.enum(ATTEMPT_STATES),
  lease_expires_at: z.string().optional(),
  route: z.enum(['chat', 'runner']).optional(),
  delivered: z.boolean().optional(),
  provider_id: z.string().optional(),
  job_id: z.string().optional(),
  terminal_result: z.string().optional(),
  terminal_reason: z.string().optional(),
});
export type AttemptView = z.infer<typeof AttemptView>;

export function summaryOf({ id, state, assigneeId, projectId, title, deletesAt }: Task): TaskSummary {
  return {
    task_id: id,
    state,
    assignee_agent_id: assigneeId ?? undefined,
    referenced_project_id: projectId ?? undefined,
    title,
    deleted_on: deletesAt ? dateOf(deletesAt) : undefined,
  };
}
