import { Goals } from '@farhand/goals';
import { ProjectDirectory } from '@farhand/projects';
import { DomainError, caseless, findFiles, firstThatFit } from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import { OutputReceipts } from '@farhand/session-lifecycle';
import { type Input, type Output, Tool, type ToolCall, clamped, defineTool, requireScopes } from '@farhand/tooling';
import type { ResourceView } from '@farhand/view-models';
import { z } from 'zod';
import { RESOURCE_KINDS, resourceUri } from './resource-uri.js';

const spec = defineTool({
  name: 'search_webcodex_resources',
  description: "Find projects, goals, a project's files or a session's outputs (artifact) by name.",
  category: 'apps',
  listing: 'extended',
  usedByApp: true,
  scopes: ['project:read'],
  effect: 'read',
  target: 'optional',
  input: z.strictObject({
    kind: z.enum(RESOURCE_KINDS),
    query: z.string().trim().max(200).default(''),
    offset: z.int().min(0).default(0),
    limit: clamped(1, 100).default(20),
  }),
  output: z.object({
    resources: z.array(z.object({ uri: z.string(), name: z.string() })),
    count: z.int(),
    next_offset: z.int().optional(),
  }),
});

@Tool(spec)
export class SearchResources {
  constructor(
    private readonly projects: ProjectDirectory,
    private readonly receipts: OutputReceipts,
    private readonly goals: Goals,
    private readonly hub: RunnerHub,
  ) {}

  async run(input: Input<typeof spec>, call: ToolCall): Promise<Output<typeof spec>> {
    const [found, count] = await this.find(input, call);
    const resources = firstThatFit(found, call.maxResultBytes - 200);
    const end = input.offset + resources.length;
    return { resources, count, next_offset: end < count ? end : undefined };
  }

  private async find({ kind, ...page }: Input<typeof spec>, call: ToolCall): Promise<[ResourceView[], number]> {
    const { principal, project, session, signal } = call;
    const matching = (all: ResourceView[]): [ResourceView[], number] => {
      const found = all.filter(({ name }) => caseless(name).includes(caseless(page.query)));
      return [found.slice(page.offset, page.offset + page.limit), found.length];
    };
    if (kind === 'goal') {
      requireScopes(principal, ['communication:read']);
      const [goals, count] = await this.goals.list(principal, page);
      return [goals.map(({ id, title }) => ({ uri: resourceUri(kind, id), name: title })), count];
    }
    if (kind === 'project')
      return matching(
        (await this.projects.visibleTo(principal)).map(({ id }) => ({ uri: resourceUri(kind, id), name: id })),
      );

    if (!project || (kind === 'artifact' && !session))
      throw new DomainError(
        'invalid_arguments',
        `A search for ${kind}s needs a ${kind === 'file' ? 'project' : 'session'}.`,
        'Add it.',
      );
    const ref = await this.projects.refOf(principal, project);
    const view = (path: string): ResourceView => ({ uri: resourceUri(kind, ref, path), name: path });
    if (kind === 'artifact') return matching((await this.receipts.pathsOf(session?.id ?? '')).map(view));
    const { paths, total } = await this.hub.call(project, findFiles, page, signal);
    return [paths.map(view), total];
  }
}
