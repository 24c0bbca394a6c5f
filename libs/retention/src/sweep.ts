import type { Drain } from '@farhand/cluster';
import type { Database } from '@farhand/database';
import { NOTICE_MS } from '@farhand/protocol';
import { DiscoveryService } from '@nestjs/core';
import {
  type DataSource,
  type EntityTarget,
  type FindOptionsWhere,
  In,
  IsNull,
  LessThan,
  LessThanOrEqual,
  MoreThan,
  MoreThanOrEqual,
  Not,
} from 'typeorm';
import type { Cutoffs } from './terms.js';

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
  /** Those of these projects that its rows still name. */
  projectsInUse?(projectKeys: string[]): Promise<(string | null)[]>;
  /** When its oldest work began that a person may still be asked to accept, or `Infinity`. */
  oldestOpenWork?(): Promise<number>;
}

const Expiring = DiscoveryService.createDecorator<true>();
/** Marks a provider as an `ExpiryHook`. Nest finds a class under only one such mark, so it cannot also be an observer. */
export const Expires = Object.assign(() => Expiring(true), { KEY: Expiring.KEY });

interface Identified {
  id: string | number;
}

type Tables<Column extends string> = (new () => Record<Column, string | null>)[];

interface Deletion<Row, Column extends string> {
  /** The ids that must stay. */
  spare?: (rows: Row[]) => Promise<unknown[]>;
  /** The rows of these tables that name a deleted row in `column` go in the same transaction. */
  dependants?: { column: Column; tables: Tables<Column> };
}

interface Announced extends Identified {
  updatedAt: number;
  deletesAt: number | null;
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

  /** One domain's fault does not keep the others' rows for ever, unless they have yet to be learnt from. */
  async run(): Promise<void> {
    for (const hook of this.hooks) if (!this.isCutShort) await hook.beforeExpiry?.(this);
    const faults: unknown[] = [];
    for (const stage of ['expire', 'afterExpiry'] as const)
      for (const hook of this.hooks)
        if (!this.isCutShort) await hook[stage]?.(this).catch((error: unknown) => faults.push(error));
    if (faults.length > 0) throw faults[0];
  }

  async sessionsUsedSince(sessionIds: string[], time: number): Promise<(string | null)[]> {
    return (await Promise.all(this.hooks.flatMap((hook) => hook.sessionsUsedSince?.(sessionIds, time) ?? []))).flat();
  }

  async forgetSessions(sessionIds: string[]): Promise<void> {
    for (const hook of this.hooks) await hook.forgetSessions?.(sessionIds, this);
  }

  async projectsInUse(projectKeys: string[]): Promise<(string | null)[]> {
    return (await Promise.all(this.hooks.flatMap((hook) => hook.projectsInUse?.(projectKeys) ?? []))).flat();
  }

  async oldestOpenWork(): Promise<number> {
    return Math.min(...(await Promise.all(this.hooks.flatMap((hook) => hook.oldestOpenWork?.() ?? []))));
  }

  /** Deletes the rows of these tables whose `column` is one of `ids`. */
  async deleteBy<Column extends string>(column: Column, ids: string[], tables: Tables<Column>): Promise<void> {
    for (const table of tables) await this.database.write((manager) => manager.delete(table, { [column]: In(ids) }));
  }

  /** The rows that fit, a few at a time. The caller may change or delete each batch. */
  async *batches<Row extends Identified>(
    entity: EntityTarget<Row>,
    where: FindOptionsWhere<Row>,
  ): AsyncGenerator<Row[]> {
    for (let after = {}; !this.isCutShort;) {
      const rows = (await this.source.manager.find<Identified>(entity, {
        where: { ...where, ...after },
        order: { id: 'ASC' },
        take: BATCH,
      })) as Row[];
      const last = rows.at(-1);
      if (!last) return;
      yield rows;
      after = { id: MoreThan(last.id) };
    }
  }

  /** The statement that deletes repeats `where`, so a row that was used since it was read stays. */
  async deleteInBatches<Row extends Identified, Column extends string>(
    entity: EntityTarget<Row>,
    where: FindOptionsWhere<Row>,
    { spare, dependants }: Deletion<Row, Column> = {},
  ): Promise<void> {
    for await (const rows of this.batches(entity, where)) {
      const spared = new Set(await spare?.(rows));
      const ids = rows.map(({ id }) => id).filter((id) => !spared.has(id));
      if (ids.length === 0) continue;
      await this.database.transaction([], async (manager) => {
        await manager.delete(entity, { ...where, id: In(ids) });
        if (!dependants) return;
        const left = await manager.findBy<Identified>(entity, { id: In(ids) });
        const gone = ids.filter((id) => !left.some((row) => row.id === id));
        for (const table of dependants.tables) await manager.delete(table, { [dependants.column]: In(gone) });
      });
    }
  }

  /** Gives each row that nears the cutoff a `deletesAt` a week ahead, for its views to show, and deletes it then. */
  async deleteAfterNotice<Row extends Announced, Column extends string>(
    entity: EntityTarget<Row>,
    where: FindOptionsWhere<Row>,
    cutoff: number | undefined,
    deletion?: Deletion<Row, Column>,
  ): Promise<void> {
    const mark = (which: FindOptionsWhere<Announced>, deletesAt: number | null): Promise<unknown> =>
      this.database.write((manager) => manager.update<Announced>(entity, { ...where, ...which }, { deletesAt }));
    // The term may have been lengthened since a row was marked.
    const near = cutoff === undefined ? 0 : cutoff + NOTICE_MS;
    await mark({ deletesAt: Not(IsNull()), updatedAt: MoreThanOrEqual(near) }, null);
    if (cutoff === undefined) return;
    await mark({ deletesAt: IsNull(), updatedAt: LessThan(near) }, Date.now() + NOTICE_MS);
    const due = { ...where, deletesAt: LessThanOrEqual(Date.now()), updatedAt: LessThan(cutoff) };
    await this.deleteInBatches(entity, due, deletion);
  }
}
