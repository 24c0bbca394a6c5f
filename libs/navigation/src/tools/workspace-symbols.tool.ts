import { SourceSymbol, workspaceSymbols } from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import { type Input, type Output, type ProjectCall, Tool, defineTool } from '@farhand/tooling';
import { z } from 'zod';
import { Caveat, Rest, caveat, paged } from '../answers.js';
import { pagingShape, waitMsOf } from '../arguments.js';

const spec = defineTool({
  name: 'workspace_symbols',
  aliases: ['list_workspace_symbols'],
  description:
    'Find declarations in the project by their name, or by the start of a word in it. Exact names come first.',
  category: 'navigation',
  listing: 'extended',
  scopes: ['project:read'],
  effect: 'read',
  target: 'project',
  input: z.strictObject({
    query: z
      .string()
      .trim()
      .min(1)
      .max(200)
      .refine((text) => !/\p{Cc}/u.test(text), 'holds a line break or a control character'),
    language: z.string().max(40).optional().describe('As lsp_status names it. Default: all in the project'),
    ...pagingShape(50, 200),
  }),
  output: Caveat.extend({ symbols: z.array(SourceSymbol), ...Rest.shape }),
  subject: ({ query }) => query,
});

@Tool(spec)
export class WorkspaceSymbols {
  constructor(private readonly hub: RunnerHub) {}

  async run(input: Input<typeof spec>, call: ProjectCall): Promise<Output<typeof spec>> {
    const found = await this.hub.call(
      call.project,
      workspaceSymbols,
      { ...input, waitMs: waitMsOf(call) },
      call.signal,
    );
    const [symbols, rest] = paged(spec.name, input, call, found);
    return { ...caveat(found.doubt), symbols, ...rest };
  }
}
