import {
  ChangeOutline,
  CommitName,
  FollowUp,
  continuation,
  firstThatFit,
  jsonBytes,
  outlineRange,
} from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import { type Input, type Output, type ProjectCall, Tool, defineTool } from '@farhand/tooling';
import { z } from 'zod';

const FRAME_BYTES = 1000;

const spec = defineTool({
  name: 'read_git_review_summary',
  aliases: ['git_review_summary'],
  description:
    'Outline what head_commit changed since it parted from base_commit, as a pull request would show it: totals, kinds of file, folders, and where to look first. suggested_call reads the diff.',
  category: 'review',
  listing: 'extended',
  scopes: ['project:read'],
  effect: 'read',
  target: 'project',
  input: z.strictObject({ base_commit: CommitName, head_commit: CommitName.default('HEAD') }),
  output: z.object({
    scope: z.object({
      requested_base: z.string(),
      requested_head: z.string(),
      merge_base: z.string(),
      base_is_ancestor: z.boolean(),
      commit_count: z.int(),
    }),
    ...ChangeOutline.shape,
    secret_files_hidden: z.int().optional(),
    /** `files` lacks some. */
    truncated: z.boolean(),
    suggested_call: FollowUp.optional(),
  }),
  subject: ({ base_commit, head_commit }) => `${base_commit}...${head_commit}`,
});

@Tool(spec)
export class ReadGitReviewSummary {
  constructor(private readonly hub: RunnerHub) {}

  async run({ base_commit, head_commit }: Input<typeof spec>, call: ProjectCall): Promise<Output<typeof spec>> {
    const range = { base: base_commit, head: head_commit };
    const { base, head, mergeBase, commits, hidden, outline } = await this.hub.call(
      call.project,
      outlineRange,
      range,
      call.signal,
    );
    const files = firstThatFit(outline.files, call.maxResultBytes - FRAME_BYTES - jsonBytes({ ...outline, files: [] }));
    const diff = continuation('git_diff_hunks', { ...call.selector, base_commit: mergeBase, head_commit: head });
    return {
      scope: {
        requested_base: base,
        requested_head: head,
        merge_base: mergeBase,
        base_is_ancestor: base === mergeBase,
        commit_count: commits,
      },
      ...outline,
      files,
      secret_files_hidden: hidden || undefined,
      truncated: files.length < outline.stats.files_changed,
      suggested_call: files.length > 0 ? diff : undefined,
    };
  }
}
