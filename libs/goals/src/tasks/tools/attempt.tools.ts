import { type Input, type Output, Tool, type ToolCall, boundedText, defineTool } from '@farhand/tooling';
import { z } from 'zod';
import { Id, IdempotencyKey, WRITES } from '../../arguments.js';
import { Receipts } from '../../receipts.js';
import { Attempts } from '../attempts.js';
import { AttemptView } from '../task-views.js';
import { taskOf } from '../tasks.js';

const start = defineTool({
  ...WRITES,
  name: 'start_agent_task_attempt',
  description:
    'Take a 30-minute lease on a task that is ready. Renew or complete it; only its expiry allows another attempt.',
  input: z.strictObject({ task_id: Id, assignee_agent_id: Id, idempotency_key: IdempotencyKey }),
  output: AttemptView.extend({ replayed: z.boolean() }),
});

@Tool(start)
export class StartAttempt {
  constructor(
    private readonly attempts: Attempts,
    private readonly receipts: Receipts,
  ) {}

  async run(input: Input<typeof start>, { principal }: ToolCall): Promise<Output<typeof start>> {
    await this.attempts.settle(principal);
    const { id, replayed } = await this.receipts.once(principal, start.name, input, async (manager) => ({
      id: await this.attempts.start(manager, await taskOf(manager, principal, input.task_id), input.assignee_agent_id),
    }));
    return { ...(await this.attempts.describe(principal, id)), replayed };
  }
}

const heartbeat = defineTool({
  ...WRITES,
  name: 'heartbeat_agent_task_attempt',
  description: "Renew an attempt's lease for 30 minutes.",
  input: z.strictObject({ attempt_ref: Id }),
  output: AttemptView,
});

@Tool(heartbeat)
export class HeartbeatAttempt {
  constructor(private readonly attempts: Attempts) {}

  async run({ attempt_ref }: Input<typeof heartbeat>, { principal }: ToolCall): Promise<Output<typeof heartbeat>> {
    const attempt = await this.attempts.find(principal, attempt_ref);
    await this.attempts.renew(attempt, () => ({ delivered: true }));
    return this.attempts.describe(principal, attempt.id);
  }
}

const complete = defineTool({
  ...WRITES,
  name: 'complete_agent_task_attempt',
  description: 'End an attempt, and its task, for good.',
  input: z.strictObject({
    attempt_ref: Id,
    outcome: z.enum(['succeeded', 'failed']),
    completion_key: IdempotencyKey.describe('A repeat under it changes nothing.'),
    terminal_result: boundedText(8192).optional(),
    terminal_reason: boundedText(4096).optional(),
  }),
  output: z.object({ task_id: z.string(), state: z.enum(['succeeded', 'failed']), replayed: z.boolean() }),
});

@Tool(complete)
export class CompleteAttempt {
  constructor(private readonly attempts: Attempts) {}

  async run(input: Input<typeof complete>, { principal }: ToolCall): Promise<Output<typeof complete>> {
    const { outcome: state, completion_key: completionKey, terminal_result: result, terminal_reason: reason } = input;
    const attempt = await this.attempts.find(principal, input.attempt_ref);
    return {
      task_id: attempt.taskId,
      state,
      replayed: await this.attempts.complete(attempt, { state, completionKey, result, reason }),
    };
  }
}
