import { type Checkpoint, CheckpointNotes, DomainError, OpaqueId } from '@farhand/protocol';
import type { ToolCall } from '@farhand/tooling';
import { z } from 'zod';

export const ConfirmedCheckpoint = z.strictObject({
  checkpoint_id: OpaqueId,
  confirm: z.boolean().optional().describe('Must be true.'),
});

export const CheckpointFields = z.object({
  checkpoint_id: z.string(),
  created_at: z.string(),
  head: z.string().optional(),
  ...CheckpointNotes.shape,
});

export function fieldsOf({ id, createdAt, head, ...notes }: Checkpoint): z.input<typeof CheckpointFields> {
  return { ...notes, checkpoint_id: id, created_at: new Date(createdAt).toISOString(), head: head?.slice(0, 12) };
}

/** A call that is repeated under one idempotency key names the same checkpoint. */
export function newCheckpointId({ effectId }: ToolCall): string {
  return `wc_ckpt_${effectId}`;
}

export function requireConfirmation(confirm: boolean | undefined, consequence: string): void {
  if (!confirm) throw new DomainError('confirmation_required', consequence, 'Call again with confirm: true.');
}
