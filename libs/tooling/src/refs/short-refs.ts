import { Database, Lookups } from '@farhand/database';
import { Injectable } from '@nestjs/common';
import { FLOOR } from './ref-floor.js';
import { ShortRef } from './short-ref.entity.js';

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
