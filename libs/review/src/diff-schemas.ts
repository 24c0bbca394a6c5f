import { ChangedFile, FollowUp } from '@farhand/protocol';
import { ProjectPath, clamped, rare } from '@farhand/tooling';
import { z } from 'zod';

/** The arguments that every diff tool has. */
export const PagingArguments = z.strictObject({
  paths: z.array(ProjectPath).max(100).optional(),
  continuation: z.string().max(80).optional(),
  max_hunks: rare(clamped(1, 100).optional()),
  max_hunk_lines: rare(clamped(1, 400).optional().describe('A longer hunk goes on in the next page.')),
  max_page_bytes: rare(clamped(2048, 196_608).optional()),
});
export type PagingArguments = z.infer<typeof PagingArguments>;

export const DiffOutput = z.object({
  diff_stat: z.string().optional(),
  /** Changed secret files, which are neither listed nor shown. */
  secret_files_hidden: z.int().optional(),
  /** Only the first page of a diff lists them. */
  files: z.array(ChangedFile.partial({ additions: true, deletions: true })).optional(),
  files_omitted: z.int().optional(),
  warning: z.string().optional(),
  diff: z.string().optional(),
  has_more: z.literal(true).optional(),
  continuation: FollowUp.optional(),
});
export type DiffOutput = z.infer<typeof DiffOutput>;
