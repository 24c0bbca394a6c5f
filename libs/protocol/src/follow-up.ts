import { z } from 'zod';

/** A call that is ready to send. A script may follow a mechanical one; a recovery is for the model to weigh. */
export const FollowUp = z.object({
  tool: z.string(),
  arguments: z.record(z.string(), z.unknown()),
  follow_up_kind: z.enum(['mechanically_followable', 'fallback_recovery']),
});
export type FollowUp = z.infer<typeof FollowUp>;

export function continuation(tool: string, args: Record<string, unknown>): FollowUp {
  return { tool, arguments: args, follow_up_kind: 'mechanically_followable' };
}

export function recovery(tool: string, args: Record<string, unknown>): FollowUp {
  return { tool, arguments: args, follow_up_kind: 'fallback_recovery' };
}
