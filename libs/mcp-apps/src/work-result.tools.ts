import { DomainError } from '@farhand/protocol';
import { WorkResults } from '@farhand/session-lifecycle';
import { Sessions } from '@farhand/sessions';
import { type Input, type Output, type ProjectCall, ProjectPath, Tool, defineTool, rare } from '@farhand/tooling';
import type { DiffView, WorkResult } from '@farhand/view-models';
import { z } from 'zod';
import { WORK_RESULT_URI } from './app-resources.js';

const DIFF_BYTES = 128 * 1024;

const present = defineTool({
  name: 'present_work_result',
  description:
    "Show the user a card with a session's changes and checks. It keeps itself up to date, so call this once.",
  category: 'apps',
  listing: 'hidden',
  opensApp: WORK_RESULT_URI,
  scopes: ['runtime:read', 'project:read'],
  effect: 'read',
  target: 'project',
  input: z.strictObject({}),
  output: z.object({
    project: z.string(),
    session_id: z.string().optional(),
    review_url: z.string(),
    note: z.string(),
  }),
});

@Tool(present)
export class PresentWorkResult {
  run(_: Input<typeof present>, { project, session, publicUrl }: ProjectCall): Output<typeof present> {
    const page = session ? `sessions/${session.id}` : `projects/${project.key}`;
    return {
      project: project.id,
      session_id: session?.id,
      review_url: `${publicUrl}/console/${page}`,
      note: 'A host with Apps now shows the card. In any other, give the user review_url.',
    };
  }
}

const state = defineTool({
  name: 'get_work_result_state',
  aliases: ['work_result_state'],
  description: "For the Work Result card: a session's standing, or one file's diff.",
  category: 'apps',
  listing: 'app',
  scopes: ['runtime:read', 'project:read'],
  effect: 'read',
  target: 'project',
  input: z.strictObject({
    automatic: rare(z.boolean().optional().describe('No effect: every answer is fresh')),
    diff_of: z
      .strictObject({
        path: ProjectPath,
        sealed_id: z.string().max(40).optional(),
        fingerprint: z.string().max(64).optional(),
      })
      .optional(),
  }),
  output: z.object({
    work_result: z.custom<WorkResult | Pick<WorkResult, 'project' | 'acceptance'>>().optional(),
    diff: z.custom<DiffView>().optional(),
  }),
});

@Tool(state)
export class GetWorkResultState {
  constructor(
    private readonly results: WorkResults,
    private readonly sessions: Sessions,
  ) {}

  async run({ diff_of }: Input<typeof state>, given: ProjectCall): Promise<Output<typeof state>> {
    const { project, session } = given;
    if (!session) {
      if (diff_of) throw new DomainError('invalid_arguments', 'A diff belongs to a session.', 'Add session_id.');
      return { work_result: { project: project.id, acceptance: { state: 'not_applicable', reason_codes: [] } } };
    }
    const call = { ...given, session };
    if (!diff_of)
      return { work_result: await this.results.of(call, await this.sessions.resolve(call.principal, call.session.id)) };
    const { path, sealed_id, fingerprint } = diff_of;
    if (sealed_id) return { diff: await this.results.sealedDiff(call, sealed_id, DIFF_BYTES, [path]) };
    if (fingerprint) return { diff: await this.results.liveDiff(call, fingerprint, DIFF_BYTES, [path]) };
    throw new DomainError('invalid_arguments', 'diff_of names no state.', 'Give sealed_id or fingerprint.');
  }
}
