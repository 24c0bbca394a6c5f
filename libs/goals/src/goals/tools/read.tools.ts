import { firstThatFit } from '@farhand/protocol';
import { type Input, type Output, Tool, type ToolCall, defineTool } from '@farhand/tooling';
import { z } from 'zod';
import { Id, READS, pageShape, paged, pagedShape } from '../../arguments.js';
import { GoalSummary, GoalView, summaryOf, viewGoal } from '../goal-view.js';
import { LIFECYCLES } from '../goal.entity.js';
import { Goals } from '../goals.js';

const get = defineTool({
  ...READS,
  name: 'get_goal',
  description: 'Read a goal: its objective, conditions, steps, latest checkpoints and links.',
  input: z.strictObject({ goal_id: Id }),
  output: z.object({ goal: GoalView }),
});

@Tool(get)
export class GetGoal {
  constructor(private readonly goals: Goals) {}

  async run({ goal_id }: Input<typeof get>, { principal }: ToolCall): Promise<Output<typeof get>> {
    return { goal: viewGoal(await this.goals.get(principal, goal_id)) };
  }
}

const list = defineTool({
  ...READS,
  name: 'list_goals',
  description: "List the user's goals, the last changed first. query matches the title or the objective.",
  input: z.strictObject({
    query: z.string().max(200).optional(),
    lifecycle: z.enum(LIFECYCLES).optional(),
    ...pageShape,
  }),
  output: z.object({ goals: z.array(GoalSummary), ...pagedShape }),
});

@Tool(list)
export class ListGoals {
  constructor(private readonly goals: Goals) {}

  async run(input: Input<typeof list>, { principal, maxResultBytes }: ToolCall): Promise<Output<typeof list>> {
    const [found, count] = await this.goals.list(principal, input);
    const goals = firstThatFit(found.map(summaryOf), maxResultBytes - 200);
    return { goals, ...paged(input.offset, goals, count) };
  }
}
