import { DocumentRange, FollowUp, Picture, ReadResult, continuation, readFiles } from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import { type Input, type Output, type ProjectCall, Tool, defineTool, rare } from '@farhand/tooling';
import { z } from 'zod';
import { readFormatShape, readItemShape } from '../arguments.js';
import { textBudget } from '../text-budget.js';

const Item = z.strictObject({
  ...readItemShape,
  pages: z.string().optional(),
  cells: rare(z.string().optional().describe('Of a notebook, as pages is of a PDF: "3", "3-5" or "3-"')),
  raw: rare(z.boolean().optional().describe("The file's own text, such as a notebook's JSON")),
});

const ItemResult = z.object({
  index: z.int(),
  ...ReadResult.omit({ sha256: true, rest: true, picture: true }).shape,
  output: z.union([DocumentRange, Picture]).optional(),
});

export const FilesRead = z.object({ items: z.array(ItemResult), suggested_call: FollowUp.optional() });

const spec = defineTool({
  name: 'read_files',
  description:
    'Read up to 8 files (text, image, PDF, notebook) or line ranges. Each comes with a read_revision for edits. If cut, follow suggested_call.',
  category: 'files',
  listing: 'default',
  scopes: ['project:read'],
  effect: 'read',
  target: 'project',
  input: z.strictObject({ items: z.array(Item).min(1).max(8), ...readFormatShape }),
  output: FilesRead,
  subject: ({ items }) => items.map(({ path }) => path).join(', '),
});

@Tool(spec)
export class ReadFiles {
  constructor(private readonly hub: RunnerHub) {}

  async run({ items, ...format }: Input<typeof spec>, call: ProjectCall): Promise<Output<typeof spec>> {
    const maxBytes = textBudget(format.max_result_bytes ?? call.maxResultBytes, items);
    const request = { items, maxBytes, lineNumbers: format.with_line_numbers, documents: true };
    const read = await this.hub.call(call.project, readFiles, request, call.signal);
    const rest = read.items.flatMap((item) => item.rest ?? []);
    return {
      items: read.items.map((item, index) => ({ index, ...item, output: item.output ?? item.picture })),
      ...(rest.length > 0 && { suggested_call: continuation(spec.name, { ...call.selector, items: rest, ...format }) }),
    };
  }
}
