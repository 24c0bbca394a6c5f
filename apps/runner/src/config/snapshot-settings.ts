import { z } from 'zod';

/** The `[snapshots]` table. docs/sessions.md#snapshots explains each key. */
export const SnapshotSettings = z.strictObject({
  max_store_mb: z.number().positive().default(2048),
  max_file_mb: z.number().positive().max(64).default(16),
  max_ignored_mb: z.number().min(0).default(1024),
  max_files: z.int().positive().default(300_000),
  baseline_hold_secs: z.number().min(0).max(20).default(10),
});
export type SnapshotSettings = z.infer<typeof SnapshotSettings>;
