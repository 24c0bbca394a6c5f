import { type Input, type Output, Tool, type ToolCall, defineTool } from '@farhand/tooling';
import { z } from 'zod';
import { WRITES, words } from '../../arguments.js';
import { GoalWritten } from '../goal-view.js';
import { Goals } from '../goals.js';
import { StepId, fencedShape } from './arguments.js';

const spec = defineTool({
  ...WRITES,
  name: 'checkpoint_goal',
  description:
    'Record where a goal stands for the next chat: a summary, the steps now completed, and the one in progress.',
  input: z.strictObject({
    ...fencedShape,
    summary: words(2048),
    completed_step_ids: z.array(StepId).max(32).default([]),
    current_step_id: StepId.optional(),
  }),
  output: GoalWritten,
});

@Tool(spec)
export class CheckpointGoal {
  constructor(private readonly goals: Goals) {}

  run(input: Input<typeof spec>, { principal }: ToolCall): Promise<Output<typeof spec>> {
    return this.goals.write(principal, spec.name, input, (goal) =>
      goal.checkpoint(input.summary, input.completed_step_ids, input.current_step_id),
    );
  }
}
