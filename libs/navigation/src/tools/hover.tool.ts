import { hoverAt } from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import { type Input, type Output, type ProjectCall, Tool, defineTool } from '@farhand/tooling';
import { z } from 'zod';
import { Caveat, caveat, nothingAt } from '../answers.js';
import { Position, positionSubject, waitMsOf } from '../arguments.js';

const spec = defineTool({
  name: 'hover',
  aliases: ['read_symbol_hover'],
  description: 'The type, signature and documentation of the name at a position.',
  category: 'navigation',
  listing: 'extended',
  scopes: ['project:read'],
  effect: 'read',
  target: 'project',
  input: Position,
  output: Caveat.extend({ hover: z.string() }),
  subject: positionSubject,
});

@Tool(spec)
export class Hover {
  constructor(private readonly hub: RunnerHub) {}

  async run(input: Input<typeof spec>, call: ProjectCall): Promise<Output<typeof spec>> {
    const { text, word, doubt } = await this.hub.call(
      call.project,
      hoverAt,
      { ...input, waitMs: waitMsOf(call) },
      call.signal,
    );
    return { note: text === '' ? nothingAt(word) : undefined, ...caveat(doubt), hover: text };
  }
}
