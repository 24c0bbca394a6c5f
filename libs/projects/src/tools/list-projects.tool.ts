import { Users } from '@farhand/identity';
import { caseless } from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import { type Input, type Output, ROLES, Tool, type ToolCall, clamped, defineTool, rare } from '@farhand/tooling';
import { z } from 'zod';
import { ProjectDirectory } from '../project-directory.js';

const spec = defineTool({
  name: 'list_projects',
  description: 'List the projects you can work in. query matches the id, name or description.',
  category: 'projects',
  listing: 'default',
  scopes: ['project:read'],
  effect: 'read',
  target: 'none',
  input: z.strictObject({
    query: z.string().max(200).optional(),
    client_id: rare(z.string().max(64).optional()),
    project: rare(z.string().max(300).optional()),
    limit: rare(clamped(1, 100).default(50)),
    summary_only: rare(z.boolean().default(false)),
  }),
  output: z.object({
    projects: z.array(
      z.object({
        id: z.string(),
        project_ref: z.string(),
        offline: z.literal(true).optional(),
        /** Both only for a project on someone else's runner. */
        owner: z.string().optional(),
        role: z.enum(ROLES).optional(),
        name: z.string().optional(),
        read_only: z.literal(true).optional(),
        branch: z.string().optional(),
        revision: z.string().optional(),
        description: z.string().optional(),
      }),
    ),
    count: z.int(),
    truncated: z.literal(true).optional(),
  }),
});

@Tool(spec)
export class ListProjects {
  constructor(
    private readonly directory: ProjectDirectory,
    private readonly users: Users,
    private readonly hub: RunnerHub,
  ) {}

  async run(
    { query = '', client_id, project, limit, summary_only }: Input<typeof spec>,
    { principal }: ToolCall,
  ): Promise<Output<typeof spec>> {
    const visible = project
      ? [await this.directory.resolve(principal, project)]
      : await this.directory.visibleTo(principal);
    const found = visible
      .filter(({ id }) => !client_id || id.startsWith(`agent:${client_id}:`))
      .filter(({ id, name, description }) => caseless([id, name, description].join(' ')).includes(caseless(query)));

    const projects: Output<typeof spec>['projects'] = [];
    const shown = found.slice(0, limit);
    const nameOf = await this.users.namesOf(shown.map(({ ownerId }) => ownerId));
    for (const row of shown) {
      projects.push({
        id: row.id,
        project_ref: await this.directory.refOf(principal, row),
        offline: !this.hub.isOnline(row.runnerKey) || undefined,
        ...(row.ownerId !== principal.ownerId && { owner: nameOf(row.ownerId), role: row.role }),
        ...(!summary_only && {
          name: row.name === row.localId ? undefined : row.name,
          read_only: !row.allowPatch || undefined,
          branch: row.worktree?.branch,
          revision: project ? row.revision : undefined,
          description: row.description ?? undefined,
        }),
      });
    }
    return { projects, count: found.length, truncated: found.length > limit || undefined };
  }
}
