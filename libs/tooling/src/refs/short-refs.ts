import { Database, Lookups } from '@farhand/database';
import { Injectable } from '@nestjs/common';
import type { QueryRunner } from 'typeorm';
import { ShortRef } from './short-ref.entity.js';

/** The row whose number every new ref exceeds. */
const FLOOR = { ownerId: '', kind: '' };
const EPOCH = Date.UTC(2026, 0);

/**
 * For a database that was just restored, and does not know which refs were given after its backup. The clock has
 * outrun them, since no owner makes one a second for long. It is plain SQL, which the oldest backup's schema takes.
 */
export async function skipRefsSinceBackup(runner: QueryRunner): Promise<void> {
  const number = Math.max(1, Math.floor((Date.now() - EPOCH) / 1000));
  await runner.query(
    `INSERT INTO "short_refs" ("ownerId", "kind", "number", "target") VALUES ('', '', ${number}, '${number}') ON CONFLICT DO NOTHING`,
  );
}

/**
 * Refs such as `~p1` and `~s12`, which cost a model fewer tokens than ids. They are numbered per owner and kind
 * (`p`, `s`, `j`) and never reused. A ref grants nothing: check access to what it names on every call.
 */
@Injectable()
export class ShortRefs {
  constructor(
    private readonly database: Database,
    private readonly lookups: Lookups,
  ) {}

  async refFor(ownerId: string, kind: string, target: string): Promise<string> {
    const { number } =
      (await this.lookups.one(ShortRef, { ownerId, kind, target })) ??
      (await this.database.inTurn([`refs ${ownerId} ${kind}`], async (manager) => {
        const madeMeanwhile = await manager.findOneBy(ShortRef, { ownerId, kind, target });
        if (madeMeanwhile) return madeMeanwhile;
        const last = await manager.maximum(ShortRef, 'number', [{ ownerId, kind }, FLOOR]);
        const ref = { ownerId, kind, target, number: (last ?? 0) + 1 };
        await manager.insert(ShortRef, ref);
        return ref;
      }));
    return `~${kind}${number}`;
  }

  async resolve(ownerId: string, kind: string, ref: string): Promise<string | undefined> {
    const [, givenKind, number] = /^~([a-z]+)([1-9]\d{0,8})$/.exec(ref) ?? [];
    if (givenKind !== kind) return undefined;
    return (await this.lookups.one(ShortRef, { ownerId, kind, number: Number(number) }))?.target;
  }
}
