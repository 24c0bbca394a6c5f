import { Database } from '@farhand/database';
import { DomainError, sha256Url } from '@farhand/protocol';
import type { Owner } from '@farhand/tooling';
import { Injectable } from '@nestjs/common';
import type { EntityManager } from 'typeorm';
import { Receipt } from './receipt.entity.js';
import { workKey } from './work-key.js';

/** Unlike the invoker's keys, these commit together with their write, so no outcome is ever unknown. */
@Injectable()
export class Receipts {
  constructor(private readonly database: Database) {}

  once<Result extends object>(
    { ownerId }: Owner,
    tool: string,
    { idempotency_key: key, ...request }: { idempotency_key: string },
    write: (manager: EntityManager) => Promise<Result>,
  ): Promise<Result & { replayed: boolean }> {
    const digest = sha256Url(JSON.stringify(request));
    return this.database.transaction([workKey({ ownerId })], async (manager) => {
      const earlier = await manager.findOneBy(Receipt, { ownerId, tool, key });
      if (earlier?.digest === digest) return { ...(JSON.parse(earlier.result) as Result), replayed: true };
      if (earlier) {
        const kind = tool.includes('goal') ? 'goal_idempotency_conflict' : 'idempotency_conflict';
        throw new DomainError(kind, 'That idempotency_key was used with other arguments.', 'Use a new key.');
      }
      const result = await write(manager);
      await manager.insert(Receipt, {
        ownerId,
        tool,
        key,
        digest,
        result: JSON.stringify(result),
        createdAt: Date.now(),
      });
      return { ...result, replayed: false };
    });
  }
}
