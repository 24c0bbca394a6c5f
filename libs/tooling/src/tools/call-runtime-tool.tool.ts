import { DomainError } from '@farhand/protocol';
import { z } from 'zod';
import type { ParsedArguments } from '../catalogue/registered-tool.js';
import { type Input, Tool, defineTool } from '../declaration/tool.js';

export const GATEWAY_TOOL = 'call_runtime_tool';

const spec = defineTool({
  name: GATEWAY_TOOL,
  description:
    'Call a tool that is not listed here: worktrees, checkpoints, artifacts, diff paging, background jobs and more. read_tool_manifest names them.',
  category: 'runtime',
  listing: 'default',
  scopes: [],
  // It may carry any tool, so a host must treat it as the most consequential one.
  effect: 'command',
  target: 'none',
  input: z.strictObject({ tool: z.string().min(1).max(200), arguments: z.record(z.string(), z.unknown()).optional() }),
  output: z.looseObject({}),
});

/** The call inside, carrying the outer call's `_wc` and `idempotency_key`. */
export function unwrapGatewayCall({ input, common }: ParsedArguments): { name: string; args: Record<string, unknown> } {
  const { tool, arguments: args } = input as Input<typeof spec>;
  return { name: tool, args: { ...common, ...args } };
}

/** The invoker unwraps the outer call itself, so only a nested one gets here. */
@Tool(spec)
export class CallRuntimeTool {
  run(): never {
    throw new DomainError('invalid_arguments', `${GATEWAY_TOOL} cannot call itself.`, 'Name the inner tool directly.');
  }
}
