import { FollowUp, type PageReport, continuation, unlessEmpty } from '@farhand/protocol';
import type { ProjectCall } from '@farhand/tooling';
import { z } from 'zod';

/** A page that needs longer is better looked at again than waited for. */
const MAX_WAIT_MS = 30_000;
/** Of the tree in one result. */
export const TREE_BYTES = 8000;

export const ElementId = z.string().trim().min(1).max(500).optional();

export const PageFields = z.object({
  url: z.string().optional(),
  title: z.string().optional(),
  note: z.string().optional(),
  console: z.array(z.string()).optional(),
  network: z.array(z.string()).optional(),
  snapshot_text: z.string().optional(),
  /** In place of the snapshot: its lines that went and came. */
  snapshot_diff: z.string().optional(),
  continuation: FollowUp.optional(),
});
export type PageFields = z.infer<typeof PageFields>;

/** No two users share a page, or the cookies of a sign-in, even in one session. */
export function pageOf({ principal, evidenceSession, waitUntil }: ProjectCall): { visitor: string; waitMs: number } {
  const waitMs = Math.max(0, Math.min(MAX_WAIT_MS, waitUntil - Date.now()));
  return { visitor: `${principal.ownerId} ${evidenceSession?.id ?? ''}`, waitMs };
}

export function pageFields(report: PageReport, call: ProjectCall, element_id?: string): PageFields {
  const { url, title, snapshot, changes, nextLine: start_line } = report;
  const rest = { ...call.selector, ...(element_id && { element_id }), start_line };
  return {
    ...(url.startsWith('http') && { url, title: title || undefined }),
    note: changes === '' ? 'The snapshot is unchanged.' : undefined,
    console: unlessEmpty(report.console),
    network: unlessEmpty(report.network),
    snapshot_text: snapshot,
    snapshot_diff: changes === '' ? undefined : changes,
    continuation: start_line === undefined ? undefined : continuation('observe_browser', rest),
  };
}
