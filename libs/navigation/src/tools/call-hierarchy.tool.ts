import { CallDirection, CallEdge, Callable, callHierarchy } from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import { type Input, type Output, type ProjectCall, Tool, clamped, defineTool } from '@farhand/tooling';
import { z } from 'zod';
import { Caveat, Rest, caveat, nothingAt, paged } from '../answers.js';
import { Position, pagingShape, positionSubject, waitMsOf } from '../arguments.js';

const spec = defineTool({
  name: 'read_call_hierarchy',
  aliases: ['call_hierarchy'],
  description:
    'Who calls the function at a position (incoming), and what it calls (outgoing), with the place of each call. depth 2 goes one step further.',
  category: 'navigation',
  listing: 'extended',
  scopes: ['project:read'],
  effect: 'read',
  target: 'project',
  input: Position.safeExtend({
    direction: z.enum([...CallDirection.options, 'both']).default('both'),
    depth: clamped(1, 2).default(1),
    ...pagingShape(50, 100),
  }),
  output: z.object({
    ...Caveat.shape,
    external_results_omitted: z.int().optional(),
    roots: z.array(Callable),
    edges: z.array(CallEdge),
    ...Rest.shape,
  }),
  subject: positionSubject,
});

@Tool(spec)
export class ReadCallHierarchy {
  constructor(private readonly hub: RunnerHub) {}

  async run(input: Input<typeof spec>, call: ProjectCall): Promise<Output<typeof spec>> {
    const directions = input.direction === 'both' ? CallDirection.options : [input.direction];
    const request = { ...input, directions, waitMs: waitMsOf(call) };
    const found = await this.hub.call(call.project, callHierarchy, request, call.signal);
    const { roots, outside = 0, word, doubt } = found;
    const [edges, rest] = paged(spec.name, input, call, found);
    call.report({ inText: { roots: roots.map(describe), edges: edges.map(asRow) } });
    return {
      note: roots.length + outside === 0 ? nothingAt(word) : undefined,
      ...caveat(doubt),
      external_results_omitted: outside || undefined,
      roots,
      edges,
      ...rest,
    };
  }
}

function describe({ name, path, line, column }: Callable): string {
  return `${name} ${path}:${line}:${column}`;
}

function asRow({ from, to, call_sites, ...edge }: CallEdge): Record<string, unknown> {
  const lines = [...new Set(call_sites.map(({ line }) => line))];
  return { ...edge, from: describe(from), to: describe(to), on_lines: lines };
}
