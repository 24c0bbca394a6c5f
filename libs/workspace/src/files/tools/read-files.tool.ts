import { FollowUp, ReadResult, continuation, readFiles } from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import { type Input, type Output, type ProjectCall, Tool, defineTool } from '@farhand/tooling';
import { z } from 'zod';
import { readFormatShape, readItemShape } from '../arguments.js';
import { textBudget } from '../text-budget.js';

const spec = defineTool({
  name: 'read_files',
  description:
    'Read up to 8 text files or line ranges. Each comes with a read_revision for edits. If cut, follow suggested_call.',
  category: 'files',
  listing: 'default',
  scopes: ['project:read'],
  effect: 'read',
  target: 'project',
  input: z.strictObject({ items: z.array(z.strictObject(readItemShape)).min(1).max(8), ...readFormatShape }),
  output: z.object({
    items: z.array(z.object({ index: z.int(), ...ReadResult.omit({ sha256: true, rest: true }).shape })),
    suggested_call: FollowUp.optional(),
  }),
  subject: ({ items }) => items.map(({ path }) => path).join(', '),
});

@Tool(spec)
export class ReadFiles {
  constructor(private readonly hub: RunnerHub) {}

  async run({ items, ...format }: Input<typeof spec>, call: ProjectCall): Promise<Output<typeof spec>> {
    const maxBytes = textBudget(format.max_result_bytes ?? call.maxResultBytes, items);
    const request = { items, maxBytes, lineNumbers: format.with_line_numbers };
    const read = await this.hub.call(call.project, readFiles, request, call.signal);
    const rest = read.items.flatMap((item) => item.rest ?? []);
    return {
      items: read.items.map((item, index) => ({ index, ...item })),
      ...(rest.length > 0 && { suggested_call: continuation(spec.name, { ...call.selector, items: rest, ...format }) }),
    };
  }
}
