import { findLocations } from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import { type Input, type Output, type ProjectCall, Tool, defineTool } from '@farhand/tooling';
import { z } from 'zod';
import { Locations, locationsResult } from '../answers.js';
import { Position, pagingShape, positionSubject, waitMsOf } from '../arguments.js';

const spec = defineTool({
  name: 'find_references',
  description:
    'Every use in the project of the symbol at a position, each with its line of source. Unlike a text search, it skips comments and other symbols of the same name.',
  category: 'navigation',
  listing: 'extended',
  scopes: ['project:read'],
  effect: 'read',
  target: 'project',
  input: Position.safeExtend({ include_declaration: z.boolean().default(true), ...pagingShape(50, 200) }),
  output: Locations,
  subject: positionSubject,
});

@Tool(spec)
export class FindReferences {
  constructor(private readonly hub: RunnerHub) {}

  async run(input: Input<typeof spec>, call: ProjectCall): Promise<Output<typeof spec>> {
    const request = {
      ...input,
      of: input.include_declaration ? 'references' : 'uses',
      waitMs: waitMsOf(call),
    } as const;
    return locationsResult(
      spec.name,
      input,
      call,
      await this.hub.call(call.project, findLocations, request, call.signal),
    );
  }
}
