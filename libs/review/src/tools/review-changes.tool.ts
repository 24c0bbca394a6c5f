import { CommitName, DomainError } from '@farhand/protocol';
import { type Input, type Output, type ProjectCall, Tool, defineTool } from '@farhand/tooling';
import { z } from 'zod';
import { DiffReader, type DiffScope, sinceSessionStart } from '../diff-reader.js';
import { DiffOutput, PagingArguments } from '../diff-schemas.js';

const Scope = z.strictObject({
  kind: z.enum(['workspace', 'session', 'staged', 'committed', 'sealed']),
  base_commit: CommitName.optional().describe('For committed.'),
  head_commit: CommitName.optional().describe('For committed. Default: HEAD.'),
  id: z.string().max(64).optional().describe('For sealed, from finish_coding_task.'),
});

const spec = defineTool({
  name: 'review_changes',
  description:
    "List changed files and read their diff in pages. Scopes: workspace (against HEAD), session (since it began), staged, committed (a range), sealed (a finished session's diff; needs no runner).",
  category: 'review',
  listing: 'extended',
  scopes: ['project:read'],
  effect: 'read',
  target: 'project',
  input: z.strictObject({ scope: Scope.default({ kind: 'workspace' }), ...PagingArguments.shape }),
  output: DiffOutput,
  subject: ({ scope, paths = [] }) => [scope.kind, ...paths].join(' '),
});

@Tool(spec)
export class ReviewChanges {
  constructor(private readonly diffs: DiffReader) {}

  async run(input: Input<typeof spec>, call: ProjectCall): Promise<Output<typeof spec>> {
    const query = { tool: spec.name, input, scope: scopeOf(input.scope, call), withText: true };
    return (await this.diffs.read(call, query)).output;
  }
}

function scopeOf(
  { kind, base_commit: base, head_commit: head, id }: z.infer<typeof Scope>,
  call: ProjectCall,
): DiffScope {
  if (kind !== 'committed' && (base ?? head) !== undefined) throw invalid('Commits go only with kind "committed".');
  if (kind !== 'sealed' && id !== undefined) throw invalid('An id goes only with kind "sealed".');
  switch (kind) {
    case 'committed':
      if (base === undefined) throw invalid('Kind "committed" needs base_commit.');
      return { kind: 'range', base, head: head ?? 'HEAD' };
    case 'sealed':
      if (id === undefined) throw invalid('Kind "sealed" needs an id.');
      return { kind, id };
    case 'session':
      return sinceSessionStart(call);
    default:
      return { kind };
  }
}

function invalid(cause: string): DomainError {
  return new DomainError('invalid_arguments', cause, 'Correct scope.');
}
