import { z } from 'zod';

/** The `[snapshots]` table. */
export const SnapshotSettings = z.strictObject({});
