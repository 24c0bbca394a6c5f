import { SourceDiagnostic, documentDiagnostics } from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import { type Input, type Output, type ProjectCall, ProjectPath, Tool, defineTool } from '@farhand/tooling';
import { z } from 'zod';
import { Rest, paged } from '../answers.js';
import { pagingShape, waitMsOf } from '../arguments.js';

const spec = defineTool({
  name: 'document_diagnostics',
  aliases: ['read_document_diagnostics'],
  description:
    "The language server's errors and warnings for one file as it is now. Quick, but not evidence: only project_validate counts for finishing.",
  category: 'navigation',
  listing: 'extended',
  scopes: ['project:read'],
  effect: 'read',
  target: 'project',
  input: z.strictObject({ path: ProjectPath, ...pagingShape(100, 200) }),
  output: z.object({
    status: z.enum(['complete', 'incomplete', 'timeout']),
    /** Null when the server found nothing but did not finish, or could not load everything. */
    clean: z.boolean().nullable(),
    note: z.string().optional(),
    diagnostics: z.array(SourceDiagnostic),
    ...Rest.shape,
  }),
  subject: ({ path }) => path,
});

@Tool(spec)
export class DocumentDiagnostics {
  constructor(private readonly hub: RunnerHub) {}

  async run(input: Input<typeof spec>, call: ProjectCall): Promise<Output<typeof spec>> {
    const found = await this.hub.call(
      call.project,
      documentDiagnostics,
      { ...input, waitMs: waitMsOf(call) },
      call.signal,
    );
    const { total, timedOut, doubt, limitation } = found;
    const status = timedOut ? 'timeout' : doubt === undefined ? 'complete' : 'incomplete';
    const clean = total === 0 && (status === 'complete' || null);
    const [diagnostics, rest] = paged(spec.name, input, call, found);
    return { status, clean, note: doubt ?? limitation, diagnostics, ...rest };
  }
}
