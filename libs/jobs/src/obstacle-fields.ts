import { FollowUp, recovery } from '@farhand/protocol';
import type { ToolCall } from '@farhand/tooling';
import { z } from 'zod';
import type { Job } from './job.entity.js';

export const ObstacleFields = z.object({ sandbox_note: z.string().optional(), suggested_call: FollowUp.optional() });
export type ObstacleFields = z.infer<typeof ObstacleFields>;

/** What the sandbox kept from a job, and the call that asks for it. Give `call` only if it is about the job's project. */
export function obstacleFields({ id, obstacle }: Job, call?: Pick<ToolCall, 'selector'>): ObstacleFields {
  if (!obstacle) return {};
  const { note, ask } = obstacle;
  // The job names its project, but a session that the caller works in must still be named, for its guards and ledger.
  const session_id = call?.selector.session_id;
  return {
    sandbox_note: note,
    suggested_call: ask && recovery('request_access', { ...(session_id && { session_id }), job_id: id, ...ask }),
  };
}
