import { type Input, type Output, Tool, type ToolCall, defineTool } from '@farhand/tooling';
import { z } from 'zod';
import { Id, IdempotencyKey, Title, WRITES } from '../../arguments.js';
import { GoalWritten } from '../goal-view.js';
import { Goals } from '../goals.js';
import { Conditions, Objective, StepId } from './arguments.js';

const spec = defineTool({
  ...WRITES,
  name: 'create_goal',
  description:
    "Record a goal that outlasts this chat, with its steps and what done means. It is the user's own, in no project.",
  input: z.strictObject({
    title: Title,
    objective: Objective,
    completion_conditions: Conditions.default([]),
    steps: z
      .array(z.strictObject({ id: StepId, title: z.string().trim().min(1).max(120) }))
      .max(32)
      .refine((steps) => new Set(steps.map(({ id }) => id)).size === steps.length, 'two steps have the same id')
      .default([]),
    controller_agent_id: Id.optional(),
    idempotency_key: IdempotencyKey,
  }),
  output: GoalWritten,
});

@Tool(spec)
export class CreateGoal {
  constructor(private readonly goals: Goals) {}

  run(input: Input<typeof spec>, { principal }: ToolCall): Promise<Output<typeof spec>> {
    const { title, objective, completion_conditions: conditions, controller_agent_id: controllerId = null } = input;
    const steps = input.steps.map((step) => ({ ...step, status: 'pending' as const }));
    return this.goals.create(principal, input, { title, objective, conditions, steps, controllerId });
  }
}
