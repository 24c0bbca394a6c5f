import { z } from 'zod';
import { OpaqueId } from '../ids.js';

export const CHECKPOINT_KINDS = [
  'snapshot',
  'baseline',
  'before_refactor',
  'after_refactor',
  'last_known_good',
  'rollback_candidate',
] as const;

/** What a caller says about a checkpoint. It is kept as given, and proves nothing. */
export const CheckpointNotes = z.object({
  title: z.string().max(200).optional(),
  note: z.string().max(4000).optional(),
  kind: z.enum(CHECKPOINT_KINDS).optional(),
  labels: z.array(z.string().max(64)).max(20).optional(),
  validation: z
    .strictObject({
      status: z.string().max(40).optional(),
      commands: z.array(z.string().max(500)).max(20).optional(),
      summary: z.string().max(2000).optional(),
    })
    .optional(),
});

export const Checkpoint = CheckpointNotes.extend({
  id: OpaqueId,
  tree: z.string(),
  head: z.string().optional(),
  createdAt: z.number(),
});
export type Checkpoint = z.infer<typeof Checkpoint>;
