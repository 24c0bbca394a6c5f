import { ShellName } from '@farhand/protocol';
import { type Input, type Output, ProjectAccess, ProjectPath, Tool, type ToolCall, defineTool } from '@farhand/tooling';
import { z } from 'zod';
import { Sessions } from '../sessions.js';
import { ShownGuards, guardArguments, guardsFrom, showGuards } from './guard-arguments.js';

const spec = defineTool({
  name: 'start_session',
  description:
    'Open a session that refuses write or command tools, or one with no project. For ordinary work use work_on_project.',
  category: 'sessions',
  listing: 'extended',
  scopes: ['runtime:read'],
  effect: 'record',
  target: 'none',
  input: z.strictObject({
    project: z.string().max(300).optional(),
    title: z.string().max(4000).optional(),
    ...guardArguments,
    execution_context: z
      .strictObject({ default_cwd: ProjectPath.optional(), default_shell: ShellName.optional() })
      .optional()
      .describe("For the session's commands that name none."),
  }),
  output: z.object({ session_id: z.string(), session_ref: z.string(), guards: ShownGuards }),
});

@Tool(spec)
export class StartSession {
  constructor(
    private readonly projects: ProjectAccess,
    private readonly sessions: Sessions,
  ) {}

  async run(input: Input<typeof spec>, call: ToolCall): Promise<Output<typeof spec>> {
    const { principal, signal } = call;
    const project = input.project ? await this.projects.resolve(principal, input.project) : undefined;
    const { default_cwd, default_shell } = input.execution_context ?? {};
    const session = await this.sessions.open(
      principal,
      {
        project,
        instruction: input.title,
        guards: guardsFrom(input),
        defaults: { cwd: default_cwd, shell: default_shell },
      },
      signal,
    );
    call.report({ project, session });
    return {
      session_id: session.id,
      session_ref: await this.sessions.refOf(principal, session),
      guards: showGuards(session),
    };
  }
}
