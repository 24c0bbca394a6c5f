import { Agents, Attempts, Id, WRITES } from '@farhand/goals';
import { DomainError } from '@farhand/protocol';
import { type Input, type Output, Tool, type ToolCall, defineTool } from '@farhand/tooling';
import { z } from 'zod';

const FOR_APP = { ...WRITES, category: 'apps', listing: 'app' } as const;

const attach = defineTool({
  ...FOR_APP,
  name: 'attach_workbench_chat',
  description: "For the Workbench: offer its chat as an agent's, for the next submission.",
  input: z.strictObject({ agent_id: Id }),
  output: z.object({ endpoint_id: z.string(), controller_generation: z.int() }),
});

@Tool(attach)
export class AttachWorkbenchChat {
  constructor(private readonly agents: Agents) {}

  run({ agent_id }: Input<typeof attach>, { principal, hasApps }: ToolCall): Promise<Output<typeof attach>> {
    if (!hasApps)
      throw new DomainError(
        'chat_unavailable',
        'This host shows no Apps, so nothing can post to its chat.',
        'Use a provider.',
      );
    return this.agents.attachChat(principal, agent_id);
  }
}

const confirm = defineTool({
  ...FOR_APP,
  name: 'confirm_workbench_delivery',
  description: "For the Workbench: say whether the chat took a submission's message. Safe to repeat.",
  input: z.strictObject({ attempt_ref: Id, delivered: z.boolean() }),
  output: z.object({}),
});

@Tool(confirm)
export class ConfirmWorkbenchDelivery {
  constructor(private readonly attempts: Attempts) {}

  async run(
    { attempt_ref, delivered }: Input<typeof confirm>,
    { principal }: ToolCall,
  ): Promise<Output<typeof confirm>> {
    const attempt = await this.attempts.find(principal, attempt_ref);
    if (attempt.route !== 'chat' || attempt.state !== 'active' || attempt.delivered) return {};
    if (delivered) await this.attempts.renew(attempt, () => ({ delivered }));
    else await this.attempts.complete(attempt, { state: 'failed', reason: 'The chat did not take the message.' });
    return {};
  }
}
