import { ChangedFile, DomainError, clip } from '@farhand/protocol';
import { type Input, type Output, ProjectPath, type SessionCall, Tool, defineTool } from '@farhand/tooling';
import { z } from 'zod';
import { DiffReader } from '../diff-reader.js';
import { DiffOutput } from '../diff-schemas.js';

const spec = defineTool({
  name: 'read_changed_file_diff',
  aliases: ['changes_file_diff'],
  description: 'One file of a revision, as review_changes gives it with the scope sealed. It needs no runner.',
  category: 'review',
  listing: 'hidden',
  scopes: ['project:read'],
  effect: 'read',
  target: 'session',
  input: z.strictObject({
    snapshot_id: z.string().max(64).describe('The sealed_diff_id of a finish'),
    path: ProjectPath,
  }),
  output: z.object({
    changes_file_diff: z.object({
      snapshot_id: z.string(),
      path: z.string(),
      previous_path: z.string().optional(),
      kind: ChangedFile.shape.status,
      binary: z.boolean(),
      truncated: z.boolean(),
      diff: z.string(),
    }),
    ...DiffOutput.pick({ warning: true, continuation: true }).shape,
  }),
  subject: ({ path }) => path,
});

@Tool(spec)
export class ReadChangedFileDiff {
  constructor(private readonly diffs: DiffReader) {}

  async run({ snapshot_id, path }: Input<typeof spec>, call: SessionCall): Promise<Output<typeof spec>> {
    const scope = { kind: 'sealed', id: snapshot_id } as const;
    const input = { scope, paths: [path] };
    const { output, result } = await this.diffs.read(call, { tool: 'review_changes', input, scope, withText: true });
    const [file] = result.files;
    if (!file || result.total > 1)
      throw new DomainError(
        'not_found',
        `${clip(path, 200)} is not one of that revision's files.`,
        'review_changes with the scope sealed lists them.',
      );
    const { diff = '', has_more: truncated = false, warning, continuation } = output;
    const { from: previous_path, status: kind, binary = false } = file;
    return {
      changes_file_diff: { snapshot_id, path: file.path, previous_path, kind, binary, truncated, diff },
      warning,
      continuation,
    };
  }
}
