import { findLocations } from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import { type Input, type Output, type ProjectCall, Tool, defineTool } from '@farhand/tooling';
import { Locations, locationsResult } from '../answers.js';
import { Position, pagingShape, positionSubject, waitMsOf } from '../arguments.js';

const spec = defineTool({
  name: 'goto_definition',
  aliases: ['find_definition'],
  description:
    'Where the name at a position is defined. Definitions outside the project are only counted; hover shows their types.',
  category: 'navigation',
  listing: 'extended',
  scopes: ['project:read'],
  effect: 'read',
  target: 'project',
  input: Position.safeExtend(pagingShape(20, 100)),
  output: Locations,
  subject: positionSubject,
});

@Tool(spec)
export class GotoDefinition {
  constructor(private readonly hub: RunnerHub) {}

  async run(input: Input<typeof spec>, call: ProjectCall): Promise<Output<typeof spec>> {
    const request = { ...input, of: 'definition', waitMs: waitMsOf(call) } as const;
    return locationsResult(
      spec.name,
      input,
      call,
      await this.hub.call(call.project, findLocations, request, call.signal),
    );
  }
}
