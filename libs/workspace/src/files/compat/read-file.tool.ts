import { DomainError, FollowUp, TextRange, continuation, readFiles } from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import { type Input, type Output, type ProjectCall, Tool, defineTool } from '@farhand/tooling';
import { z } from 'zod';
import { readFormatShape, readItemShape } from '../arguments.js';
import { textBudget } from '../text-budget.js';

const spec = defineTool({
  name: 'read_file',
  description: 'The older form of read_files, for one file.',
  category: 'files',
  listing: 'hidden',
  scopes: ['project:read'],
  effect: 'read',
  target: 'project',
  input: z.strictObject({ ...readItemShape, ...readFormatShape }),
  output: TextRange.extend({ sha256: z.string().optional(), suggested_call: FollowUp.optional() }),
  subject: ({ path }) => path,
});

@Tool(spec)
export class ReadFile {
  constructor(private readonly hub: RunnerHub) {}

  async run(input: Input<typeof spec>, call: ProjectCall): Promise<Output<typeof spec>> {
    const { with_line_numbers, max_result_bytes, ...item } = input;
    const maxBytes = textBudget(max_result_bytes ?? call.maxResultBytes, [item]);
    const request = { items: [item], maxBytes, lineNumbers: with_line_numbers };
    const [read] = (await this.hub.call(call.project, readFiles, request, call.signal)).items;
    if (!read?.output) {
      const { reason_code: kind = '', error: message = '' } = read ?? {};
      throw DomainError.fromWire({ kind, message, next: '', stateChanged: false, details: {} });
    }
    const { output, sha256, rest } = read;
    const next = { ...call.selector, ...rest, with_line_numbers, max_result_bytes };
    return { ...output, sha256, suggested_call: rest && continuation(spec.name, next) };
  }
}
