import { type Input, type Output, Tool, type ToolCall, defineTool } from '@farhand/tooling';
import { z } from 'zod';
import { IdempotencyKey, READS, WRITES } from '../arguments.js';
import { Receipts } from '../receipts.js';
import { Agents } from './agents.js';

const create = defineTool({
  ...WRITES,
  name: 'create_agent_identity',
  usedByApp: true,
  description: 'Create a name that tasks can be assigned to. It grants nothing.',
  input: z.strictObject({
    handle: z
      .string()
      .trim()
      .toLowerCase()
      .regex(/^[a-z\d][\w.-]{0,63}$/, 'use 1 to 64 letters, digits, dots, "-" or "_"'),
    display_name: z.string().trim().min(1).max(120),
    idempotency_key: IdempotencyKey,
  }),
  output: z.object({ agent_id: z.string(), replayed: z.boolean() }),
});

@Tool(create)
export class CreateAgentIdentity {
  constructor(
    private readonly agents: Agents,
    private readonly receipts: Receipts,
  ) {}

  run(input: Input<typeof create>, { principal }: ToolCall): Promise<Output<typeof create>> {
    return this.receipts.once(principal, create.name, input, async (manager) => ({
      agent_id: await this.agents.create(manager, principal, input.handle, input.display_name),
    }));
  }
}

const list = defineTool({
  ...READS,
  name: 'list_agent_identities',
  description: 'List the names that your tasks can be assigned to.',
  input: z.strictObject({}),
  output: z.object({
    agents: z.array(z.object({ agent_id: z.string(), handle: z.string(), display_name: z.string() })),
  }),
});

@Tool(list)
export class ListAgentIdentities {
  constructor(private readonly agents: Agents) {}

  async run(_: Input<typeof list>, { principal }: ToolCall): Promise<Output<typeof list>> {
    return { agents: await this.agents.list(principal) };
  }
}
