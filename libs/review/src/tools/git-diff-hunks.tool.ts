import { CommitName, type Comparison, DomainError } from '@farhand/protocol';
import { type Input, type Output, type ProjectCall, Tool, defineTool } from '@farhand/tooling';
import { z } from 'zod';
import { DiffReader } from '../diff-reader.js';
import { DiffOutput, PagingArguments } from '../diff-schemas.js';

const spec = defineTool({
  name: 'git_diff_hunks',
  aliases: ['read_git_diff_hunks'],
  description:
    'Read a unified diff in pages: the working files against HEAD, the staged changes (cached), or base_commit against head_commit (default HEAD).',
  category: 'review',
  listing: 'extended',
  scopes: ['project:read'],
  effect: 'read',
  target: 'project',
  input: z.strictObject({
    cached: z.boolean().optional(),
    base_commit: CommitName.optional(),
    head_commit: CommitName.optional(),
    ...PagingArguments.shape,
  }),
  output: z.object({ hunk_count: z.int(), ...DiffOutput.shape }),
  subject: ({ paths }) => paths?.join(' ') ?? '',
});

@Tool(spec)
export class GitDiffHunks {
  constructor(private readonly diffs: DiffReader) {}

  async run(input: Input<typeof spec>, call: ProjectCall): Promise<Output<typeof spec>> {
    const query = { tool: spec.name, input, scope: comparisonOf(input), withText: true };
    const { output, result } = await this.diffs.read(call, query);
    return { hunk_count: result.hunks, ...output };
  }
}

function comparisonOf({ cached, base_commit: base, head_commit: head }: Input<typeof spec>): Comparison {
  if (base === undefined && head === undefined) return { kind: cached ? 'staged' : 'workspace' };
  if (cached) throw new DomainError('invalid_arguments', 'cached cannot go with a commit range.', 'Leave one out.');
  if (base === undefined) throw new DomainError('invalid_arguments', 'head_commit needs base_commit.', 'Add it.');
  return { kind: 'range', base, head: head ?? 'HEAD' };
}
