import { usageOf } from '@farhand/database';
import { DomainError, RunnerStorage, measureStorage } from '@farhand/protocol';
import { RetentionOptions, termsOf } from '@farhand/retention';
import { RunnerDirectory, RunnerHub } from '@farhand/runners';
import { DataSource } from 'typeorm';
import { z } from 'zod';
import { type Call, Operation, Operations } from '../operations/operation.js';

const PATIENCE_MS = 30_000;

const ServerStorage = z.object({
  bytes: z.number(),
  spare_bytes: z.number(),
  tables: z.array(z.object({ name: z.string(), bytes: z.number() })),
  /** Null is for ever. */
  session_days: z.int().nullable(),
  audit_days: z.int().nullable(),
});

@Operations('admin')
export class StorageController {
  constructor(
    private readonly source: DataSource,
    private readonly retention: RetentionOptions,
    private readonly runners: RunnerDirectory,
    private readonly hub: RunnerHub,
  ) {}

  @Operation({
    action: 'storage.read',
    route: 'GET storage',
    summary: 'The size of the database, by table, and how long sessions and the audit are kept.',
    output: ServerStorage,
  })
  async server(): Promise<z.infer<typeof ServerStorage>> {
    const { bytes, spareBytes, tables } = await usageOf(this.source);
    const { sessions, audit } = termsOf(this.retention);
    const finite = (days: number): number | null => (days < Infinity ? days : null);
    return { bytes, spare_bytes: spareBytes, tables, session_days: finite(sessions), audit_days: finite(audit) };
  }

  @Operation({
    action: 'runner.storage',
    route: 'GET runners/:runner/storage',
    summary: "What uses a runner's disk, and what it is about to delete.",
    output: RunnerStorage,
  })
  async runner({ params }: Call<undefined, 'runner'>): Promise<RunnerStorage> {
    const { key, clientId } = await this.runners.named(params.runner);
    if (!this.hub.isOnline(key))
      throw new DomainError(
        'agent_offline',
        `${clientId} is offline.`,
        'Start it, or run farhand doctor on its machine.',
      );
    return this.hub.callRunner(key, measureStorage, {}, AbortSignal.timeout(PATIENCE_MS));
  }
}
