import { ProjectDirectory } from '@farhand/projects';
import { Sessions } from '@farhand/sessions';
import { type Input, type Output, type ProjectCall, Tool, defineTool } from '@farhand/tooling';
import { z } from 'zod';

const spec = defineTool({
  name: 'work_on_project',
  description: 'Start here. Opens a session on a project.',
  category: 'sessions',
  listing: 'default',
  scopes: ['runtime:read'],
  effect: 'record',
  target: 'project',
  input: z.strictObject({ instruction: z.string().min(1).max(4000) }),
  output: z.object({ session_id: z.string(), session_ref: z.string(), project_ref: z.string() }),
});

@Tool(spec)
export class WorkOnProject {
  constructor(
    private readonly projects: ProjectDirectory,
    private readonly sessions: Sessions,
  ) {}

  async run(
    { instruction }: Input<typeof spec>,
    { principal, project, session }: ProjectCall,
  ): Promise<Output<typeof spec>> {
    session ??= await this.sessions.open(principal, { project, instruction });
    return {
      session_id: session.id,
      session_ref: await this.sessions.refOf(principal, session),
      project_ref: await this.projects.refOf(principal, project),
    };
  }
}
