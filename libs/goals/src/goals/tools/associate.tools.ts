import { type Input, type Output, SessionAccess, Tool, type ToolCall, defineTool } from '@farhand/tooling';
import { z } from 'zod';
import { Id, IdempotencyKey, WRITES } from '../../arguments.js';
import { taskOf } from '../../tasks/tasks.js';
import { GoalWritten } from '../goal-view.js';
import { Goals } from '../goals.js';

const withSession = defineTool({
  ...WRITES,
  name: 'associate_goal_workflow_session',
  description: 'Link a session to a goal, which its handoff then names.',
  input: z.strictObject({ goal_id: Id, session_id: Id, idempotency_key: IdempotencyKey }),
  output: GoalWritten,
});

@Tool(withSession)
export class AssociateGoalWorkflowSession {
  constructor(
    private readonly goals: Goals,
    private readonly sessions: SessionAccess,
  ) {}

  async run(input: Input<typeof withSession>, { principal }: ToolCall): Promise<Output<typeof withSession>> {
    const { id } = await this.sessions.resolve(principal, input.session_id);
    const request = { ...input, session_id: id };
    return this.goals.write(principal, withSession.name, request, (goal) => goal.link('sessionIds', id));
  }
}

const withTask = defineTool({
  ...WRITES,
  name: 'associate_goal_agent_task',
  description: 'Link a task to a goal.',
  input: z.strictObject({ goal_id: Id, task_id: Id, idempotency_key: IdempotencyKey }),
  output: GoalWritten,
});

@Tool(withTask)
export class AssociateGoalAgentTask {
  constructor(private readonly goals: Goals) {}

  run(input: Input<typeof withTask>, { principal }: ToolCall): Promise<Output<typeof withTask>> {
    return this.goals.write(principal, withTask.name, input, async (goal, manager) =>
      goal.link('taskIds', (await taskOf(manager, principal, input.task_id)).id),
    );
  }
}
