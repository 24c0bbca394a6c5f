import { z } from 'zod';
import { Id, StepFile, Version } from './activity.schema.js';
import { ValueSet, VariableName, VariableType } from './variable.schema.js';

const Named = z.strictObject({ id: VariableName, description: z.string().optional() });

export const RoutineFile = z.strictObject({
  $schema: z.string().optional(),
  id: Id,
  version: Version,
  name: z.string(),
  description: z.string().optional(),
  inputs: z
    .array(
      Named.extend({
        kind: z.literal('technique').optional().describe("It stands for a step's technique."),
        default: z.union([z.string(), z.number(), z.boolean()]).optional(),
      }),
    )
    .optional(),
  outputs: z
    .array(
      Named.extend({
        type: VariableType,
        values: ValueSet.optional(),
        optional: z.literal(true).optional().describe('A step that uses the routine may leave it unbound.'),
      }),
    )
    .optional(),
  internals: z.array(Named).optional().describe('Variables that each use of the routine has to itself.'),
  steps: z.array(StepFile).min(1),
});
export type RoutineFile = z.infer<typeof RoutineFile>;
