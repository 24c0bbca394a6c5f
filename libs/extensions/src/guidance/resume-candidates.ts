import { ProjectDirectory } from '@farhand/projects';
import { Sessions } from '@farhand/sessions';
import { type ContextProvider, ContextSource, type ToolCall, requireScopes } from '@farhand/tooling';
import { Injectable } from '@nestjs/common';

const SHOWN = 5;

/** The context `workflow.resume`: the caller's open sessions, the last used first. It chooses none. */
@Injectable()
@ContextSource('workflow.resume')
export class ResumeCandidates implements ContextProvider {
  constructor(
    private readonly projects: ProjectDirectory,
    private readonly sessions: Sessions,
  ) {}

  async provide({ principal, project }: ToolCall): Promise<unknown> {
    requireScopes(principal, ['runtime:read']);
    const projects = project ? [project] : await this.projects.visibleTo(principal);
    const candidates = (await this.sessions.lastActive(principal, projects, SHOWN)).map(async (session) => {
      const home = projects.find(({ key }) => key === session.projectKey);
      return {
        session_id: session.id,
        session_ref: await this.sessions.refOf(principal, session),
        project: home?.id,
        project_ref: home && (await this.projects.refOf(principal, home)),
        last_active_at: new Date(session.lastActiveAt).toISOString(),
        title: session.title,
      };
    });
    return { sessions: await Promise.all(candidates) };
  }
}
