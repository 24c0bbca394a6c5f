import { ProjectDirectory } from '@farhand/projects';
import { DomainError } from '@farhand/protocol';
import { Sessions, type UsableSession } from '@farhand/sessions';
import { type Input, type Output, Tool, type ToolCall, clamped, defineTool, rare } from '@farhand/tooling';
import { z } from 'zod';
import { Handoff, Handoffs } from '../finishing/handoffs.js';

/** With the envelope around it, under 8,000 bytes. */
const MAX_BYTES = 7500;
const CANDIDATES = 3;

const included = rare(z.boolean().default(true));

const spec = defineTool({
  name: 'read_session_handoff',
  aliases: [
    'session_handoff_summary',
    'read_session_handoff_summary',
    'get_session_handoff_state',
    'session_handoff_state',
  ],
  description:
    "Pick up earlier work: a session's instruction, changes, jobs, checks, next steps and acceptance. Without session_id, gives that for your latest open sessions.",
  category: 'sessions',
  listing: 'default',
  scopes: ['runtime:read', 'project:read'],
  effect: 'read',
  target: 'optional',
  orients: true,
  input: z.strictObject({
    include_workspace: included,
    include_checkpoints: included,
    include_validation: included,
    diagnostic: rare(z.boolean().default(false).describe('Add the calls that failed.')),
    limit: rare(clamped(1, 100).default(20).describe('The length of each list.')),
  }),
  output: Handoff.partial().extend({ sessions: z.array(Handoff).optional() }),
});

@Tool(spec)
export class ReadSessionHandoff {
  constructor(
    private readonly projects: ProjectDirectory,
    private readonly sessions: Sessions,
    private readonly handoffs: Handoffs,
  ) {}

  async run(input: Input<typeof spec>, call: ToolCall): Promise<Output<typeof spec>> {
    const { principal } = call;
    const handOff = async (session: UsableSession, maxBytes: number): ReturnType<Handoffs['of']> => {
      if (!session.projectKey)
        throw new DomainError('invalid_arguments', 'That session has no project.', 'session_summary shows its calls.');
      const project = await this.projects.byKey(principal, session.projectKey);
      return this.handoffs.of({ ...call, project, session }, session, input, maxBytes);
    };
    if (call.session) return handOff(await this.sessions.resolve(principal, call.session.id), MAX_BYTES);

    const projects = call.project ? [call.project] : await this.projects.visibleTo(principal);
    const candidates = await this.sessions.lastActive(principal, projects, CANDIDATES);
    return {
      sessions: await Promise.all(candidates.map((session) => handOff(session, MAX_BYTES / candidates.length))),
    };
  }
}
