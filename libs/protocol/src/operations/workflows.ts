import { z } from 'zod';
import { defineOperation } from '../operation.js';

export const PROJECT_WORKFLOWS = '.farhand/workflows';
export const PLANNING_FOLDERS = '.engineering/artifacts/planning';

export const PlanningSlug = z
  .string()
  .regex(/^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_. -]{0,119}$/u, 'use up to 120 letters, digits, spaces, dots, "-" or "_"');

/** The files are left out if the folder's stamp is still the one that is `known`. */
export const readWorkflowDefinitions = defineOperation({
  name: 'workflows.readDefinitions',
  scope: 'project',
  effect: 'read',
  input: z.object({ known: z.string().optional() }),
  output: z.object({ stamp: z.string(), files: z.array(z.tuple([z.string(), z.string()])).optional() }),
});

/** Makes the folder, and writes `marker` to its `session.json` unless it has one. */
export const makePlanningFolder = defineOperation({
  name: 'workflows.makePlanningFolder',
  scope: 'project',
  effect: 'repeatable',
  input: z.object({ slug: PlanningSlug, marker: z.string().max(64 * 1024) }),
  output: z.object({}),
});
