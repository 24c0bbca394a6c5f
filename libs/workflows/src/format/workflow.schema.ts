import { z } from 'zod';
import { ActivityFile, CheckpointBody, Id, Version } from './activity.schema.js';

const Rules = z.array(z.union([z.string(), z.object({ ref: Id })])).optional();

const Variable = z.object({
  name: z.string().regex(/^[a-z][a-z0-9]*(_[a-z0-9]+)*$/, 'use lower-case words joined by "_"'),
  type: z.enum(['string', 'number', 'boolean', 'array', 'object']),
  description: z.string().optional(),
  defaultValue: z.unknown().optional(),
  required: z.boolean().optional(),
});
export type Variable = z.infer<typeof Variable>;

export function hasType(value: unknown, type: Variable['type']): boolean {
  return value === null || (Array.isArray(value) ? 'array' : typeof value) === type;
}

export const WorkflowFile = z.object({
  $schema: z.string().optional(),
  id: Id,
  title: z.string(),
  version: Version,
  description: z.string().optional(),
  author: z.string().optional(),
  tags: z.array(z.string()).optional(),
  initialActivity: Id.optional(),
  rules: z.object({ workflow: Rules, activity: Rules, universal: Rules }).optional(),
  techniques: z.object({ workflow: z.array(Id).optional(), activity: z.array(Id).optional() }).optional(),
  fragments: z
    .object({
      rules: z.record(z.string(), z.union([z.string(), z.array(z.string())])).optional(),
      checkpoints: z.record(z.string(), CheckpointBody).optional(),
    })
    .optional(),
  variables: z.array(Variable).optional(),
  activities: z
    .array(z.union([z.string(), ActivityFile]))
    .optional()
    .describe("More activities: another workflow's files, or inline."),
  activitiesDir: z.string().optional(),
  personCheckpoints: z
    .array(Id)
    .optional()
    .describe('Ids of checkpoints that only someone signed in to the console may answer.'),
});
export type WorkflowFile = z.infer<typeof WorkflowFile>;
