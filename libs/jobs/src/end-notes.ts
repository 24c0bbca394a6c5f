import type { ToolCall } from '@farhand/tooling';
import { z } from 'zod';
import type { Job } from './job.entity.js';
import { ObstacleFields, obstacleFields } from './obstacle-fields.js';

export const EndNotes = z.object({ destroyed: z.string().optional(), ...ObstacleFields.shape });
export type EndNotes = z.infer<typeof EndNotes>;

/** What every report of a job's end carries. Give `call` only if it is about the job's project. */
export function endNotes(job: Job, call?: Pick<ToolCall, 'selector'>): EndNotes {
  return { ...(job.destroyed !== null && { destroyed: job.destroyed }), ...obstacleFields(job, call) };
}
