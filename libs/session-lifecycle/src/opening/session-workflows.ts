import { FollowUp } from '@farhand/protocol';
import type { ProjectHandle, SessionCall, ToolCall } from '@farhand/tooling';
import { z } from 'zod';

export const WorkflowPointer = z.object({
  id: z.string(),
  status: z.string(),
  activity: z.string().optional(),
  next: FollowUp.optional(),
  /** In place of `next`, for a run that workflow-server's tools drive. */
  session_index: z.string().optional(),
});
export type WorkflowPointer = z.infer<typeof WorkflowPointer>;

export interface WorkflowRequest {
  project: ProjectHandle;
  instruction: string;
  mode: 'checkout' | 'worktree';
  baseRef?: string;
  workflow?: string;
}

/** Call it once the session is open, with the arguments that name that session. */
export type WorkflowStart = (
  inSession: SessionCall,
  selector: { session_id: string },
) => Promise<WorkflowPointer | undefined>;

/** Starts a workflow on a session, or resumes the one that it follows. */
export abstract class SessionWorkflows {
  /** Refuses a workflow that cannot be started before any session or worktree is made for it. */
  abstract prepare(call: ToolCall, request: WorkflowRequest): Promise<WorkflowStart>;
  abstract unfinished(call: SessionCall): Promise<WorkflowPointer | undefined>;
}
