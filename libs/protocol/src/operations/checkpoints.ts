import { z } from 'zod';
import { OpaqueId } from '../ids.js';
import { defineOperation } from '../operation.js';
import { ChangeList } from './snapshots.js';

const CHECKPOINT_KINDS = [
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

/** An id that is taken already gives that checkpoint. */
export const createCheckpoint = defineOperation({
  name: 'checkpoints.create',
  scope: 'project',
  effect: 'repeatable',
  input: CheckpointNotes.extend({ id: OpaqueId }),
  output: Checkpoint,
});

/** Newest first. */
export const listCheckpoints = defineOperation({
  name: 'checkpoints.list',
  scope: 'project',
  effect: 'read',
  input: z.object({ offset: z.int().min(0), limit: z.int().min(1).max(100) }),
  output: z.object({ checkpoints: z.array(Checkpoint), total: z.int() }),
});

export const readCheckpoint = defineOperation({
  name: 'checkpoints.read',
  scope: 'project',
  effect: 'read',
  input: z.object({ id: OpaqueId, withChanges: z.boolean() }),
  output: z.object({ checkpoint: Checkpoint, changesSince: ChangeList.optional() }),
});

export const SkippedFile = z.object({
  path: z.string(),
  /** `not_copied`: too large or unreadable, then or now. `not_utf8`: its name, or a link's target. */
  reason: z.enum(['ignored', 'not_copied', 'not_utf8']),
});
export type SkippedFile = z.infer<typeof SkippedFile>;

export const restoreCheckpoint = defineOperation({
  name: 'checkpoints.restore',
  scope: 'project',
  effect: 'once',
  input: z.object({ id: OpaqueId, saveAs: OpaqueId }),
  output: z.object({
    written: z.int(),
    deleted: z.int(),
    /** The first of `totalSkipped`. */
    skipped: z.array(SkippedFile),
    totalSkipped: z.int(),
    headMoved: z.boolean(),
  }),
});

export const deleteCheckpoint = defineOperation({
  name: 'checkpoints.delete',
  scope: 'project',
  effect: 'once',
  input: z.object({ id: OpaqueId }),
  output: z.object({}),
});
