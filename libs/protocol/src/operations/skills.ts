import { z } from 'zod';
import { defineOperation } from '../operation.js';
import { MAX_READ_BYTES, ReadRequest, TextRange } from './files.js';
import { JobId, JobState } from './jobs.js';
import { JobOwner } from './undo.js';

export const Skill = z.object({
  /** `<trust>:<name>` */
  skill_id: z.string(),
  name: z.string(),
  description: z.string(),
  /** Who put it there: whoever can write to the project, or the runner's owner. */
  trust: z.enum(['project', 'configured', 'installed']),
  /** The SHA-256 of SKILL.md. */
  definition_revision: z.string(),
  /** Of all the files of an installed skill. */
  package_revision: z.string().optional(),
});
export type Skill = z.infer<typeof Skill>;

/** A folder that is meant as a skill, and why it is not one. */
export const SkillProblem = z.object({ folder: z.string(), problem: z.string() });
export type SkillProblem = z.infer<typeof SkillProblem>;

/** A skill by its id or name, and the revisions that it must still have. */
const SkillChoice = z.object({
  skill: z.string(),
  definitionRevision: z.string().optional(),
  packageRevision: z.string().optional(),
});
export type SkillChoice = z.infer<typeof SkillChoice>;

export const listSkills = defineOperation({
  name: 'skills.list',
  scope: 'project',
  effect: 'read',
  input: z.object({}),
  output: z.object({ skills: z.array(Skill), problems: z.array(SkillProblem) }),
});

export const readSkill = defineOperation({
  name: 'skills.read',
  scope: 'project',
  effect: 'read',
  input: SkillChoice.extend({
    /** Without a path: SKILL.md, and the names of the other files. */
    item: ReadRequest.partial({ path: true }),
    maxBytes: z.int().min(1).max(MAX_READ_BYTES),
  }),
  output: z.object({ skill: Skill, range: TextRange, rest: ReadRequest.optional(), files: z.array(z.string()) }),
});

/** A job id that the runner knows starts nothing. */
export const runSkillScript = defineOperation({
  name: 'skills.run',
  scope: 'project',
  effect: 'repeatable',
  input: SkillChoice.required({ definitionRevision: true }).extend({
    jobId: JobId,
    owner: JobOwner.optional(),
    path: z.string(),
    args: z.array(z.string()),
    cwd: z.string().optional(),
    timeoutSecs: z.int().min(1),
  }),
  output: JobState,
});
