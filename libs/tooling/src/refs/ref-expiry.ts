import { Database, type Reader, pageOf } from '@farhand/database';
import type { Sweep } from '@farhand/retention';
import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { In } from 'typeorm';
import { ShortRef } from './short-ref.entity.js';

/** For each owner and kind. Only job refs come near it, since each look at a job makes one. */
const MAX_REFS = 20_000;
const BATCH = 500;

/**
 * Deletes refs for the domains that own their targets. An owner's highest ref of a kind always stays, even with no
 * target: the next number is counted from it, so none is ever given twice.
 */
@Injectable()
export class RefExpiry {
  constructor(
    @InjectRepository(ShortRef) private readonly refs: Reader<ShortRef>,
    private readonly database: Database,
  ) {}

  /** `living` gives those of some ids that still name a row. A target is an id, and may go on after a space. */
  async prune(sweep: Sweep, kind: string, living: (ids: string[]) => Promise<string[]>): Promise<void> {
    const idOf = ({ target }: ShortRef): string => target.split(' ')[0] ?? '';
    let [owner, rank]: [string | undefined, number] = [undefined, 0];
    let cursor: string | undefined;
    do {
      const page = await pageOf(
        this.refs,
        { where: { kind }, by: ['ownerId', 'number'], descending: true },
        { limit: BATCH, cursor },
      );
      const alive = new Set(await living([...new Set(page.rows.map(idOf))]));
      const dead = new Map<string, number[]>();
      for (const ref of page.rows) {
        [owner, rank] = [ref.ownerId, ref.ownerId === owner ? rank + 1 : 0];
        if (rank >= MAX_REFS || (rank > 0 && !alive.has(idOf(ref))))
          dead.set(owner, [...(dead.get(owner) ?? []), ref.number]);
      }
      for (const [ownerId, numbers] of dead)
        await this.database.write((manager) => manager.delete(ShortRef, { ownerId, kind, number: In(numbers) }));
      cursor = page.nextCursor;
    } while (cursor !== undefined && !sweep.isCutShort);
  }
}
