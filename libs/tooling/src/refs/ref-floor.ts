import { Database } from '@farhand/database';
import { Expires, type ExpiryHook } from '@farhand/retention';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import type { QueryRunner } from 'typeorm';
import { ShortRef } from './short-ref.entity.js';

/** The row whose number every new ref exceeds. Its target is the time at which the count of seconds stood at zero. */
export const FLOOR = { ownerId: '', kind: '' };
const TURN = ['ref floor'];
const EPOCH = Date.UTC(2026, 0);
const BURST = 1000;

const now = (): number => Math.max(0, Math.ceil((Date.now() - EPOCH) / 1000));

/** A database that is known to be restored can afford to skip a burst of refs too. Any backup's schema takes this SQL. */
export async function skipRefsSinceBackup(runner: QueryRunner): Promise<void> {
  await runner.query(
    `UPDATE "short_refs" SET "target" = CAST(CAST("target" AS INTEGER) - ${BURST} AS TEXT) WHERE "kind" = ''`,
  );
}

/**
 * A server that starts cannot tell whether its database was idle, or was put back from a copy and has forgotten the
 * refs given since. So it skips one number for each second that has passed: no owner makes refs that fast for long.
 */
@Expires()
@Injectable()
export class RefFloor implements ExpiryHook, OnModuleInit {
  constructor(private readonly database: Database) {}

  async onModuleInit(): Promise<void> {
    await this.database.inTurn(TURN, async (manager) => {
      const floor = await manager.findOneBy(ShortRef, FLOOR);
      if (floor) {
        await manager.update(ShortRef, FLOOR, { number: Math.max(floor.number, now() - Number(floor.target)) });
      } else if (await manager.exists(ShortRef)) {
        // Nothing says when these refs began, so the count runs from the epoch.
        await manager.insert(ShortRef, { ...FLOOR, number: now(), target: '0' });
      } else {
        await manager.insert(ShortRef, { ...FLOOR, number: 0, target: `${now()}` });
      }
    });
  }

  /** Sets the count back to the highest ref, so that a restart does not skip the time for which the server ran. */
  async afterExpiry(): Promise<void> {
    await this.database.inTurn(TURN, async (manager) => {
      const highest = (await manager.maximum(ShortRef, 'number')) ?? 0;
      await manager.update(ShortRef, FLOOR, { target: `${now() - highest}` });
    });
  }
}
