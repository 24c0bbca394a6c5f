import {
  type Input,
  type ProjectHandle,
  type SessionCall,
  Tool,
  boundedText,
  clamped,
  defineTool,
} from '@farhand/tooling';
import type { Type } from '@nestjs/common';
import { z } from 'zod';
import { CELL_KINDS, CELL_LIMITS, type CellKind } from './cell-rules.js';
import { CellResult, Cells } from './cells.js';

export const CODE_MODE_TOOLS = CELL_KINDS.map(toolFor);

function toolFor({ name, aliases, description, scopes, powers }: CellKind): Type {
  const spec = defineTool({
    name,
    aliases,
    description,
    category: 'extensions',
    listing: 'extended',
    scopes,
    effect: powers.includes('check') ? 'command' : 'read',
    target: 'session',
    input: z.strictObject({
      source: boundedText(CELL_LIMITS.sourceBytes).min(1).describe('The body of an async function'),
      timeout_ms: clamped(1, CELL_LIMITS.timeoutMs).default(5000),
    }),
    output: CellResult,
  });

  @Tool(spec)
  class ExecuteCell {
    constructor(private readonly cells: Cells) {}

    run({ source, timeout_ms }: Input<typeof spec>, call: SessionCall): Promise<CellResult> {
      return this.cells.run({ source, timeoutMs: timeout_ms, powers }, call);
    }

    /** The cell itself changes nothing. Each call that it makes is judged on its own. */
    reach(): Promise<ProjectHandle[]> {
      return Promise.resolve([]);
    }
  }
  return ExecuteCell;
}
