import type { Drain } from '@farhand/cluster';
import type { Database } from '@farhand/database';
import { DiscoveryService } from '@nestjs/core';
import { type DataSource, type EntityTarget, type FindManyOptions, In } from 'typeorm';

/** Small, since other writes wait meanwhile. */
const BATCH = 100;

/** A domain's part in retention. It deletes only its own rows, and answers only for them. */
export interface ExpiryHook {
  /** Runs before any domain deletes, for one that has yet to learn from another's rows. */
  beforeExpiry?(sweep: Sweep): Promise<void>;
  /** Deletes what has outlived its term. Domains do this in no particular order. */
  expire?(sweep: Sweep): Promise<void>;
  /** Runs after every domain has, and deletes what only the expired rows used. */
  afterExpiry?(sweep: Sweep): Promise<void>;
  /** Those of these sessions that it has used since then, in a way that their ledgers do not show. */
  sessionsUsedSince?(sessionIds: string[], time: number): Promise<(string | null)[]>;
  /** Deletes its rows of these sessions, which are about to go. */
  forgetSessions?(sessionIds: string[], sweep: Sweep): Promise<void>;
  /** When its oldest work began that a person may still be asked to accept, or `Infinity`. */
  oldestOpenWork?(): Promise<number>;
}

const Expiring = DiscoveryService.createDecorator<true>();
/** Marks a provider as an `ExpiryHook`. Nest finds a class under only one such mark, so it cannot also be an observer. */
export const Expires = Object.assign(() => Expiring(true), { KEY: Expiring.KEY });

/** The times before which rows expire. Without one, rows of that kind are kept for good. */
export interface Cutoffs {
  sessions?: number;
  audit?: number;
}

interface BatchSteps<Row> {
  /** The ids that must stay. The query then needs an order. */
  spare?: (rows: Row[]) => Promise<unknown[]>;
  /** Runs before the others go. */
  first?: (rows: Row[]) => Promise<void>;
}

/** One pass over every domain's hook. Through it a domain asks the others, without knowing which there are. */
export class Sweep {
  constructor(
    readonly cutoffs: Cutoffs,
    private readonly hooks: ExpiryHook[],
    private readonly source: DataSource,
    private readonly database: Database,
    private readonly drain: Drain,
  ) {}

  /** The server is stopping, and the next sweep will do the rest. */
  get isCutShort(): boolean {
    return this.drain.hasBegun;
  }

  async run(): Promise<void> {
    for (const stage of ['beforeExpiry', 'expire', 'afterExpiry'] as const)
      for (const hook of this.hooks) await hook[stage]?.(this);
  }

  async sessionsUsedSince(sessionIds: string[], time: number): Promise<(string | null)[]> {
    return (await Promise.all(this.hooks.flatMap((hook) => hook.sessionsUsedSince?.(sessionIds, time) ?? []))).flat();
  }

  async forgetSessions(sessionIds: string[]): Promise<void> {
    for (const hook of this.hooks) await hook.forgetSessions?.(sessionIds, this);
  }

  async oldestOpenWork(): Promise<number> {
    return Math.min(...(await Promise.all(this.hooks.flatMap((hook) => hook.oldestOpenWork?.() ?? []))));
  }

  /** Deletes the rows of these tables whose `column` is one of `ids`. */
  async deleteBy<Column extends string>(
    column: Column,
    ids: string[],
    tables: (new () => Record<Column, string | null>)[],
  ): Promise<void> {
    for (const table of tables) await this.database.write((manager) => manager.delete(table, { [column]: In(ids) }));
  }

  async deleteInBatches<Row extends { id: string | number }>(
    entity: EntityTarget<Row>,
    query: FindManyOptions<Row>,
    { spare, first }: BatchSteps<Row> = {},
  ): Promise<void> {
    for (let skip = 0; !this.isCutShort;) {
      const found = await this.source.manager.find(entity, { ...query, skip, take: BATCH });
      if (found.length === 0) return;
      const spared = new Set(await spare?.(found));
      const rows = found.filter(({ id }) => !spared.has(id));
      skip += found.length - rows.length;
      await first?.(rows);
      // `first` may have been cut short too, and the next sweep finds what it left only through these rows.
      if (this.drain.hasBegun) return;
      await this.database.write((manager) => manager.delete(entity, { id: In(rows.map(({ id }) => id)) }));
    }
  }
}
