import { z } from 'zod';
import { Condition, ScalarValue } from './condition.schema.js';
import { Variable, VariableName } from './variable.schema.js';

export const Version = z.string().regex(/^\d+\.\d+\.\d+$/, 'use three numbers, such as 1.0.0');
export const Id = z
  .string()
  .min(1)
  .max(200)
  .refine((id) => !/\p{Cc}/u.test(id), 'use no control characters');
const Texts = z.array(z.string());

export const CheckpointOption = z.object({
  id: Id,
  label: z.string(),
  description: z.string().optional(),
  effect: z
    .object({
      setVariable: z.record(z.string(), z.unknown()).optional(),
      exit: Id.optional().describe("One of the activity's exits."),
      transitionTo: Id.optional().describe('Earlier format. Use exit.'),
      skipActivities: z.array(Id).optional(),
    })
    .optional(),
});
export type CheckpointOption = z.infer<typeof CheckpointOption>;

export const CheckpointBody = z.strictObject({
  message: z.string(),
  options: z.array(CheckpointOption).min(1),
  defaultOption: Id.optional(),
  autoAdvanceMs: z.int().min(0).optional(),
  blocking: z.boolean().optional(),
  answeredBy: z.literal('person').optional().describe('Only someone signed in to the console may answer.'),
  condition: Condition.optional(),
});
export type CheckpointBody = z.infer<typeof CheckpointBody>;

const Action = z.object({
  action: z.enum(['log', 'validate', 'set', 'emit', 'message']),
  target: z.string().optional(),
  message: z.string().optional(),
  value: z.unknown().optional(),
  description: z.string().optional(),
  condition: Condition.optional(),
});
export type Action = z.infer<typeof Action>;

const gated = {
  when: z.string().optional().describe('An expression such as `ready && count > 0`.'),
  condition: Condition.optional(),
  required: z.literal(false).optional(),
};

const Binding = z.strictObject({
  name: Id,
  inputs: z.record(z.string(), ScalarValue).optional(),
  outputs: z.record(z.string(), z.string()).optional(),
});
export type Binding = z.infer<typeof Binding>;

const TechniqueStep = z.strictObject({
  kind: z.literal('technique'),
  id: Id.optional(),
  technique: z.union([Id, Binding]),
  actions: z.array(Action).optional(),
  ...gated,
});

const ActionStep = z.strictObject({ kind: z.literal('action'), id: Id, actions: z.array(Action).optional(), ...gated });

const CheckpointStep = z.strictObject({
  kind: z.literal('checkpoint'),
  id: Id,
  ref: Id.optional().describe('A checkpoint fragment, in place of message and options.'),
  ...CheckpointBody.partial().shape,
  ...gated,
});
export type CheckpointStepFile = z.infer<typeof CheckpointStep>;

const LoopHead = z.strictObject({
  kind: z.literal('loop'),
  id: Id,
  name: z.string().optional(),
  loopType: z.enum(['forEach', 'while', 'doWhile']),
  variable: z.string().optional(),
  over: z.string().optional(),
  continueWhile: Condition.optional().describe('For while and doWhile: whether to make another pass.'),
  breakCondition: Condition.optional(),
  maxIterations: z.int().min(1).optional(),
  ...gated,
});
export type LoopStepFile = z.infer<typeof LoopHead> & { steps: StepFile[] };

const RoutineStep = z.strictObject({
  kind: z.literal('routine'),
  id: Id.describe("It prefixes the ids of the routine's steps."),
  routine: Id,
  with: z
    .record(z.string(), z.union([z.string(), z.number(), z.boolean()]))
    .optional()
    .describe('Its inputs: {name} for a variable, or else a literal.'),
  outputs: z.record(z.string(), Id).optional().describe('The variable for each of its outputs.'),
  when: gated.when,
  required: gated.required,
});
export type RoutineStepFile = z.infer<typeof RoutineStep>;

export type StepFile =
  z.infer<typeof TechniqueStep | typeof ActionStep> | CheckpointStepFile | LoopStepFile | RoutineStepFile;

export const StepFile: z.ZodType<StepFile> = z.discriminatedUnion('kind', [
  TechniqueStep,
  ActionStep,
  CheckpointStep,
  RoutineStep,
  LoopHead.extend({ steps: z.array(z.lazy(() => StepFile)) }),
]);

const ExitFile = z.strictObject({
  id: Id,
  label: z.string().optional(),
  when: z.string().optional().describe('The first exit whose expression holds is taken.'),
  isDefault: z.boolean().optional().describe('Taken when no other is. Exactly one of several has it.'),
  immediate: z.boolean().optional().describe('An answer that names it ends the remaining steps.'),
});

const routed = { condition: Condition.optional(), isDefault: z.boolean().optional() };

export const ActivityFile = z.strictObject({
  $schema: z.string().optional(),
  id: Id,
  version: Version,
  name: z.string(),
  description: z.string().optional(),
  outcome: Texts.optional(),
  rules: Texts.optional(),
  required: z.boolean().optional(),
  techniques: z.array(Id).optional(),
  bundleTechniques: z.object({ maxChars: z.int().min(0) }).optional(),
  variables: z
    .strictObject({ reads: z.array(VariableName).optional(), writes: z.array(Variable).optional() })
    .optional(),
  worktree: z.boolean().optional().describe('As a branch of a fan, it has a worktree and a coding session of its own.'),
  steps: z.array(StepFile).optional(),
  exits: z.array(ExitFile).optional().describe("The workflow's graph says where each leads."),
  transitions: z
    .array(z.object({ to: Id, ...routed }))
    .optional()
    .describe('Earlier format. Use exits.'),
  decisions: z
    .array(
      z.object({
        id: Id,
        name: z.string(),
        description: z.string().optional(),
        branches: z.array(z.object({ id: Id, label: z.string(), transitionTo: Id.optional(), ...routed })).min(2),
      }),
    )
    .optional()
    .describe('Earlier format. Use exits.'),
  triggers: z
    .array(z.object({ workflow: Id, description: z.string().optional(), passContext: Texts.optional() }))
    .optional(),
  artifactPrefix: z.string().optional().describe("Default: the digits of the file's name."),
});
export type ActivityFile = z.infer<typeof ActivityFile>;
