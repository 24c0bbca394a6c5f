import { z } from 'zod';
import { LocalProjectId } from '../ids.js';
import { defineOperation } from '../operation.js';

export const ProjectListing = z.object({
  id: LocalProjectId,
  name: z.string().max(120),
  root: z.string().max(4096),
  description: z.string().max(500).optional(),
  allowPatch: z.boolean(),
});
export type ProjectListing = z.infer<typeof ProjectListing>;

export const listProjects = defineOperation({
  name: 'projects.list',
  scope: 'runner',
  effect: 'read',
  input: z.object({}),
  output: z.array(ProjectListing),
});
