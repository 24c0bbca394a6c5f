import {
  type Input,
  type Output,
  ProjectAccess,
  Tool,
  type ToolCall,
  defineTool,
  requireScopes,
  requireSessionControl,
} from '@farhand/tooling';
import { z } from 'zod';
import { SessionCloser } from '../session-closer.js';
import { Sessions } from '../sessions.js';

const spec = defineTool({
  name: 'close_session',
  description:
    'Close a session for good. Its ledger stays readable; its opening snapshot may be evicted. Safe to repeat.',
  category: 'sessions',
  listing: 'extended',
  scopes: ['runtime:read'],
  effect: 'record',
  target: 'none',
  resumable: true,
  input: z.strictObject({ session_id: z.string().max(300) }),
  output: z.object({ lifecycle: z.literal('closed') }),
});

@Tool(spec)
export class CloseSession {
  constructor(
    private readonly projects: ProjectAccess,
    private readonly sessions: Sessions,
    private readonly closer: SessionCloser,
  ) {}

  async run({ session_id }: Input<typeof spec>, call: ToolCall): Promise<Output<typeof spec>> {
    const { principal, signal } = call;
    const session = await this.sessions.resolve(principal, session_id);
    requireSessionControl(session);
    // Or a token that was given only to read could end a teammate's work for good.
    if (session.ownerId !== principal.ownerId) requireScopes(principal, ['session:collaborate']);
    // A session can be closed even when its project is gone.
    const project = session.projectKey
      ? await this.projects.byKey(principal, session.projectKey).catch(() => undefined)
      : undefined;
    call.report({ project, evidenceSession: session });
    await this.closer.close(session, signal);
    return { lifecycle: 'closed' };
  }
}
