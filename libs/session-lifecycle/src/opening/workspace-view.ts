import type { WorkspaceSummary } from '@farhand/protocol';
import { z } from 'zod';

export const WorkspaceView = z.object({
  status: z.enum(['clean', 'dirty', 'blocked', 'unavailable']),
  branch: z.string().optional(),
  head: z.string().optional(),
  upstream: z.string().optional(),
  ahead: z.int().optional(),
  behind: z.int().optional(),
  unfinished: z.string().optional(),
  conflicts: z.int().optional(),
  dirty_paths: z.array(z.string()).optional(),
  more_dirty_paths: z.int().optional(),
  reason: z.string().optional(),
});
export type WorkspaceView = z.infer<typeof WorkspaceView>;

/** `listed` are the changed files that the same result names. If they are just the dirty ones, those are not repeated. */
export function viewWorkspace(summary: WorkspaceSummary, listed: { path: string }[] = []): WorkspaceView {
  const { status, branch, head, upstream, ahead, behind, unfinished, counts, paths, totalPaths, reason } = summary;
  const isListed = paths.every(({ path }) => listed.some((file) => file.path === path));
  const isRepeat = isListed && paths.length === totalPaths && listed.length === totalPaths;
  return {
    status,
    branch,
    head: head?.slice(0, 12),
    upstream,
    ahead: unlessZero(ahead),
    behind: unlessZero(behind),
    unfinished,
    conflicts: unlessZero(counts.conflicted),
    dirty_paths: paths.length > 0 && !isRepeat ? paths.map(({ path }) => path) : undefined,
    more_dirty_paths: unlessZero(totalPaths - paths.length),
    reason,
  };
}

function unlessZero(count?: number): number | undefined {
  return count === 0 ? undefined : count;
}
