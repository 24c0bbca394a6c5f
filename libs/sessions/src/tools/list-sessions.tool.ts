import { Users } from '@farhand/identity';
import { dateOf } from '@farhand/protocol';
import { ProjectDirectory } from '@farhand/projects';
import { type Input, type Output, type ProjectCall, Tool, clamped, defineTool } from '@farhand/tooling';
import { z } from 'zod';
import { SessionTerms } from '../session-terms.js';
import type { Session } from '../session.entity.js';
import { Sessions } from '../sessions.js';

const spec = defineTool({
  name: 'list_sessions',
  description: "List a project's sessions, newest first, to find one to resume. It chooses none.",
  category: 'sessions',
  listing: 'extended',
  scopes: ['runtime:read'],
  effect: 'read',
  target: 'project',
  input: z.strictObject({
    lifecycle: z.enum(['active', 'closed']).optional(),
    offset: z.int().min(0).default(0),
    limit: clamped(1, 20).default(10),
  }),
  output: z.object({
    sessions: z.array(
      z.object({
        session_id: z.string(),
        session_ref: z.string(),
        project_ref: z.string(),
        lifecycle: z.enum(['active', 'closed']),
        created_at: z.string(),
        /** Left out for the caller's own. */
        owner: z.string().optional(),
        title: z.string(),
        /** Only for one that has been idle for long. */
        closes_on: z.string().optional(),
        deleted_on: z.string().optional(),
      }),
    ),
    count: z.int(),
    /** The same, under WebCodex's name. */
    total: z.int(),
    next_offset: z.int().optional(),
  }),
});

@Tool(spec)
export class ListSessions {
  constructor(
    private readonly sessions: Sessions,
    private readonly projects: ProjectDirectory,
    private readonly users: Users,
    private readonly terms: SessionTerms,
  ) {}

  async run(
    { lifecycle, offset, limit }: Input<typeof spec>,
    { principal, project }: ProjectCall,
  ): Promise<Output<typeof spec>> {
    const closed = lifecycle && lifecycle === 'closed';
    const [page, count] = await this.sessions.ofProject(project, { closed, skip: offset, take: limit });
    const nameOf = await this.users.namesOf(page.map(({ ownerId }) => ownerId));
    const project_ref = await this.projects.refOf(principal, project);
    const sessions = page.map(async (session) => ({
      session_id: session.id,
      session_ref: await this.sessions.refOf(principal, session),
      project_ref,
      lifecycle: session.closed ? ('closed' as const) : ('active' as const),
      created_at: new Date(session.createdAt).toISOString(),
      owner: session.ownerId === principal.ownerId ? undefined : nameOf(session.ownerId),
      title: session.title,
      ...this.datesOf(session),
    }));
    return {
      sessions: await Promise.all(sessions),
      count,
      total: count,
      next_offset: offset + limit < count ? offset + limit : undefined,
    };
  }

  private datesOf(session: Session): { closes_on?: string; deleted_on?: string } {
    const { closesAt, deletesAt } = this.terms.of(session);
    return {
      closes_on: closesAt ? dateOf(closesAt) : undefined,
      deleted_on: deletesAt ? dateOf(deletesAt) : undefined,
    };
  }
}
