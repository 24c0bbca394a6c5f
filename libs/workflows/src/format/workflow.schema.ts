import { z } from 'zod';
import { ActivityFile, CheckpointBody, Id, Version } from './activity.schema.js';
import { Variable, VariableName } from './variable.schema.js';

const Rules = z.array(z.union([z.string(), z.object({ ref: Id })])).optional();

export const FanOverList = z.strictObject({
  activity: Id,
  over: Id.describe('A variable, or a path in one, that holds a list.'),
  variable: VariableName.describe('Where each branch finds its element.'),
  maxInstances: z.int().min(2).optional(),
});
export type FanOverList = z.infer<typeof FanOverList>;

const DestinationFile = z.union([
  Id.describe('An activity, or __terminal__.'),
  FanOverList.describe('A branch for each element of a list.'),
  z.array(z.union([Id, FanOverList])).min(2, 'a list of branches has two or more'),
]);
export type DestinationFile = z.infer<typeof DestinationFile>;

export const WorkflowFile = z.object({
  $schema: z.string().optional(),
  id: Id,
  title: z.string(),
  version: Version,
  description: z.string().optional(),
  author: z.string().optional(),
  tags: z.array(z.string()).optional(),
  initialActivity: Id.optional(),
  graph: z
    .record(z.string(), z.record(z.string(), DestinationFile))
    .optional()
    .describe('Where each exit leads, by activity and then by exit.'),
  rules: z.object({ workflow: Rules, activity: Rules, universal: Rules }).optional(),
  techniques: z.object({ workflow: z.array(Id).optional(), activity: z.array(Id).optional() }).optional(),
  fragments: z
    .object({
      rules: z.record(z.string(), z.union([z.string(), z.array(z.string())])).optional(),
      checkpoints: z.record(z.string(), CheckpointBody).optional(),
    })
    .optional()
    .describe('Earlier format. Use routines.'),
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
