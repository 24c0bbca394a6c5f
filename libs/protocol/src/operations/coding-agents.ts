import { z } from 'zod';
import { defineOperation } from '../operation.js';
import { JobId, JobState } from './jobs.js';
import { JobOwner } from './undo.js';

export const listCodingAgents = defineOperation({
  name: 'codingAgents.list',
  scope: 'project',
  effect: 'read',
  input: z.object({}),
  output: z.array(z.object({ id: z.string(), name: z.string() })),
});

/** Runs a command of the owner's choosing, with the instruction as its input. A known job id starts nothing. */
export const startCodingAgent = defineOperation({
  name: 'codingAgents.start',
  scope: 'project',
  effect: 'repeatable',
  input: z.object({
    jobId: JobId,
    owner: JobOwner.optional(),
    providerId: z.string(),
    instruction: z.string(),
    timeoutSecs: z.int().min(1),
  }),
  output: JobState,
});
