import { SourceSymbol, documentSymbols } from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import { type Input, type Output, type ProjectCall, ProjectPath, Tool, defineTool } from '@farhand/tooling';
import { z } from 'zod';
import { Caveat, Rest, caveat, paged } from '../answers.js';
import { pagingShape, waitMsOf } from '../arguments.js';

const spec = defineTool({
  name: 'document_symbols',
  aliases: ['list_document_symbols'],
  description: 'Outline a source file: its types, functions and members, with their lines.',
  category: 'navigation',
  listing: 'extended',
  scopes: ['project:read'],
  effect: 'read',
  target: 'project',
  input: z.strictObject({ path: ProjectPath, ...pagingShape(100, 500) }),
  output: Caveat.extend({ symbols: z.array(SourceSymbol), ...Rest.shape }),
  subject: ({ path }) => path,
});

@Tool(spec)
export class DocumentSymbols {
  constructor(private readonly hub: RunnerHub) {}

  async run(input: Input<typeof spec>, call: ProjectCall): Promise<Output<typeof spec>> {
    const found = await this.hub.call(call.project, documentSymbols, { ...input, waitMs: waitMsOf(call) }, call.signal);
    const [symbols, rest] = paged(spec.name, input, call, found);
    return { ...caveat(found.doubt), symbols, ...rest };
  }
}
