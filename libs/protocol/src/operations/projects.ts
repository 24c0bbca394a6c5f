import { z } from 'zod';
import { LocalProjectId } from '../ids.js';
import { defineOperation } from '../operation.js';
import { JobId, JobState } from './jobs.js';

/** Where a worktree came from: the source project's id, and the commit at which its branch began. */
export const Provenance = z.object({ source: z.string(), branch: z.string(), base: z.string() });
export type Provenance = z.infer<typeof Provenance>;

const ProjectListing = z.object({
  id: LocalProjectId,
  name: z.string().max(120),
  root: z.string().max(4096),
  description: z.string().max(500).optional(),
  allowPatch: z.boolean(),
  worktree: Provenance.optional(),
});

export const listProjects = defineOperation({
  name: 'projects.list',
  scope: 'runner',
  effect: 'read',
  input: z.object({}),
  output: z.array(ProjectListing),
});

const Registration = z.object({
  id: LocalProjectId,
  path: z.string().max(4096),
  name: z.string().max(120),
  description: z.string().max(500).optional(),
  allowPatch: z.boolean(),
  overwrite: z.boolean(),
});

const Registered = z.object({ id: LocalProjectId });

export const registerProject = defineOperation({
  name: 'projects.register',
  scope: 'runner',
  effect: 'repeatable',
  input: Registration,
  output: Registered,
});

export const createProject = defineOperation({
  name: 'projects.create',
  scope: 'runner',
  effect: 'once',
  input: Registration.extend({ template: z.enum(['empty', 'basic']), gitInit: z.boolean(), adoptEmpty: z.boolean() }),
  output: Registered,
});

/** Where a project at this path would be, once every link is followed. Refuses what a registration would. */
export const locateRoot = defineOperation({
  name: 'projects.locateRoot',
  scope: 'runner',
  effect: 'read',
  input: z.object({ path: z.string().max(4096) }),
  output: z.object({ root: z.string() }),
});

/** The project at a path. With `register`, a folder that is not one yet becomes one, under an id of the runner's choice. */
export const projectAtPath = defineOperation({
  name: 'projects.atPath',
  scope: 'runner',
  effect: 'repeatable',
  input: z.object({ path: z.string().max(4096), register: z.boolean() }),
  output: Registered,
});

export const unregisterProject = defineOperation({
  name: 'projects.unregister',
  scope: 'runner',
  effect: 'repeatable',
  input: z.object({ id: LocalProjectId, root: z.string() }),
  output: z.object({}),
});

export const createWorktree = defineOperation({
  name: 'worktrees.create',
  scope: 'project',
  effect: 'once',
  input: z.object({ baseRef: z.string().max(250), branch: z.string().max(200).optional(), topic: z.string() }),
  output: Registered.extend({ hasSetup: z.boolean() }),
});

export const removeWorktree = defineOperation({
  name: 'worktrees.remove',
  scope: 'project',
  effect: 'once',
  input: z.object({ discardChanges: z.boolean() }),
  output: z.object({ keptBranch: z.string().optional() }),
});

/** The command is the runner's own, so it runs even where free-form commands are off. */
export const startWorktreeSetup = defineOperation({
  name: 'worktrees.setUp',
  scope: 'project',
  effect: 'repeatable',
  input: z.object({ jobId: JobId }),
  output: JobState,
});
