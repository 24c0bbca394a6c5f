import { DomainError } from '@farhand/protocol';
import { type Input, type Output, Tool, type ToolCall, defineTool } from '@farhand/tooling';
import { z } from 'zod';
import { Title, WRITES } from '../../arguments.js';
import { GoalWritten } from '../goal-view.js';
import { LIFECYCLES } from '../goal.entity.js';
import { Goals } from '../goals.js';
import { Conditions, Objective, fencedShape } from './arguments.js';

const spec = defineTool({
  ...WRITES,
  name: 'update_goal',
  description:
    'Reword a goal, or end it for good as completed or cancelled. What is left out stays; checkpoint_goal moves steps.',
  input: z.strictObject({
    ...fencedShape,
    title: Title.optional(),
    objective: Objective.optional(),
    completion_conditions: Conditions.optional(),
    lifecycle: z.enum(LIFECYCLES).optional(),
    terminal_reason: z.string().max(4096).optional(),
  }),
  output: GoalWritten,
});

@Tool(spec)
export class UpdateGoal {
  constructor(private readonly goals: Goals) {}

  run(input: Input<typeof spec>, { principal }: ToolCall): Promise<Output<typeof spec>> {
    const { title, objective, completion_conditions: conditions, lifecycle, terminal_reason: reason } = input;
    const ending = lifecycle === 'active' ? undefined : lifecycle;
    if (reason !== undefined && !ending)
      throw new DomainError(
        'invalid_arguments',
        'terminal_reason is for a goal that ends.',
        'Add lifecycle, or leave it out.',
      );
    if ((title ?? objective ?? conditions ?? lifecycle) === undefined)
      throw new DomainError('goal_update_empty', 'The update changes nothing.', 'Give a field to change.');
    return this.goals.write(principal, spec.name, input, (goal) => {
      goal.title = title ?? goal.title;
      goal.objective = objective ?? goal.objective;
      goal.conditions = conditions ?? goal.conditions;
      if (ending) goal.end(ending, reason);
    });
  }
}
