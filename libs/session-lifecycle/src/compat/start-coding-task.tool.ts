import { DomainError } from '@farhand/protocol';
import { Sessions, guardArguments, guardsFrom } from '@farhand/sessions';
import { type Input, type Output, type ProjectCall, Tool, checkGuards, defineTool } from '@farhand/tooling';
import { z } from 'zod';
import { OpenedSession, SessionOpener } from '../opening/session-opener.js';

const spec = defineTool({
  name: 'start_coding_task',
  description: 'The older form of work_on_project.',
  category: 'sessions',
  listing: 'hidden',
  scopes: ['runtime:read'],
  effect: 'record',
  target: 'project',
  input: z.strictObject({
    title: z.string().min(1).max(4000).default('Untitled'),
    ...guardArguments,
    detail: z.enum(['minimal', 'standard', 'full']).optional().describe('Every level gives the same result.'),
    resume_session_id: z.string().max(300).optional(),
  }),
  output: OpenedSession,
  subject: ({ title }) => title,
});

@Tool(spec)
export class StartCodingTask {
  constructor(
    private readonly sessions: Sessions,
    private readonly opener: SessionOpener,
  ) {}

  async run(input: Input<typeof spec>, call: ProjectCall): Promise<Output<typeof spec>> {
    const guards = guardsFrom(input);
    const resumed = input.resume_session_id
      ? await this.sessions.resolve(call.principal, input.resume_session_id)
      : call.session;
    if (resumed) {
      checkGuards(resumed, spec);
      if (resumed.projectKey !== call.project.key) {
        throw new DomainError(
          'session_project_mismatch',
          `That session is not on ${call.project.id}.`,
          'Leave resume_session_id out to open a new one.',
        );
      }
      if ((guards.denyWrite && !resumed.denyWrite) || (guards.denyShell && !resumed.denyShell)) {
        throw new DomainError(
          'invalid_arguments',
          "A session's guards are set when it opens.",
          'Leave resume_session_id out to open a guarded one.',
        );
      }
    }
    return (await this.opener.open({ ...call, session: resumed }, input.title, guards)).opened;
  }
}
