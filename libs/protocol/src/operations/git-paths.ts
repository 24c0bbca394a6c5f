import { z } from 'zod';
import { defineOperation } from '../operation.js';
import { JobId, JobState } from './jobs.js';
import { JobOwner } from './undo.js';

const request = { jobId: JobId, owner: JobOwner.optional(), paths: z.array(z.string()).min(1).max(64) };

/** Starts a job that commits these files as they are in the folder, and no others. It prints `parent..commit`. */
export const commitPaths = defineOperation({
  name: 'git.commitPaths',
  scope: 'project',
  effect: 'repeatable',
  input: z.object({ ...request, expectedHead: z.string().regex(/^[\da-f]{7,64}$/), message: z.string() }),
  output: JobState,
});

/** Starts a job that puts these files and folders back as the index has them. */
export const restorePaths = defineOperation({
  name: 'git.restorePaths',
  scope: 'project',
  effect: 'repeatable',
  input: z.object(request),
  output: JobState,
});
