import {
  Agents,
  AttemptView,
  Attempts,
  CodingRuns,
  Goals,
  Id,
  IdempotencyKey,
  Instruction,
  Receipts,
  Tasks,
  Title,
  WRITES,
} from '@farhand/goals';
import {
  type Input,
  type Output,
  type ProjectCall,
  type ProjectHandle,
  Tool,
  defineTool,
  requireScopes,
} from '@farhand/tooling';
import { z } from 'zod';

const RUN_TIMEOUT_SECS = 3600;

const spec = defineTool({
  ...WRITES,
  name: 'submit_workbench_work',
  description:
    'For the Workbench: create a task and its attempt, and dispatch it by one route. If unsure, repeat it unchanged.',
  category: 'apps',
  listing: 'app',
  effect: 'command',
  effectOf: ({ execution }) => (execution.kind === 'runner' ? 'command' : 'record'),
  target: 'project',
  role: 'developer',
  input: z.strictObject({
    title: Title,
    instruction: Instruction,
    idempotency_key: IdempotencyKey,
    goal_id: Id.optional(),
    execution: z.discriminatedUnion('kind', [
      z.strictObject({
        kind: z.literal('chat'),
        agent_id: Id,
        endpoint_id: Id.optional(),
        expected_controller_generation: z.int().optional(),
      }),
      z.strictObject({ kind: z.literal('runner'), agent_id: Id, provider_id: Id }),
    ]),
  }),
  output: AttemptView.extend({
    replayed: z.boolean(),
    /** For the App to post, until it has confirmed that it did. */
    chat_message: z.string().optional(),
  }),
  subject: ({ title }) => title,
});

@Tool(spec)
export class SubmitWorkbenchWork {
  constructor(
    private readonly receipts: Receipts,
    private readonly agents: Agents,
    private readonly goals: Goals,
    private readonly tasks: Tasks,
    private readonly attempts: Attempts,
    private readonly runs: CodingRuns,
  ) {}

  /** Only a submission to a provider gets here. */
  reach(_: Input<typeof spec>, { principal, project }: ProjectCall): Promise<ProjectHandle[]> {
    requireScopes(principal, ['job:run']);
    return Promise.resolve([project]);
  }

  async run(input: Input<typeof spec>, call: ProjectCall): Promise<Output<typeof spec>> {
    const { principal, project } = call;
    const { title, instruction, goal_id, execution } = input;
    const request = { ...input, project: project.key };
    const { id, replayed } = await this.receipts.once(principal, spec.name, request, async (manager) => {
      const { agent_id: assigneeId } = execution;
      if (execution.kind === 'chat') {
        const claimed = {
          endpoint_id: execution.endpoint_id,
          controller_generation: execution.expected_controller_generation,
        };
        await this.agents.requireChat(manager, principal, assigneeId, claimed);
      }
      const task = await this.tasks.create(manager, principal, { title, instruction, assigneeId, project });
      if (goal_id) await this.goals.change(manager, principal, { goal_id }, (goal) => goal.link('taskIds', task.id));
      return { id: await this.attempts.start(manager, task, assigneeId, execution.kind === 'chat' ? 'chat' : null) };
    });
    if (execution.kind === 'runner')
      return { ...(await this.runs.start(call, id, execution.provider_id, RUN_TIMEOUT_SECS)), replayed };

    await this.attempts.settle(principal);
    const attempt = await this.attempts.describe(principal, id);
    const message = [
      instruction,
      `Work on ${project.id}. When you are done, call complete_agent_task_attempt with attempt_ref ${attempt.attempt_ref}; ` +
        'for long work, call heartbeat_agent_task_attempt every 20 minutes.',
    ];
    return {
      ...attempt,
      replayed,
      chat_message: attempt.state === 'active' && !attempt.delivered ? message.join('\n\n') : undefined,
    };
  }
}
