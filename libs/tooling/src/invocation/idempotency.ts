import { Database, type Reader } from '@farhand/database';
import { DomainError, newId } from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { createHash } from 'node:crypto';
import { LessThan } from 'typeorm';
import { IdempotencyRecord } from './idempotency-record.entity.js';
import type { ToolResult } from './result.js';

const RETENTION_MS = 7 * 24 * 60 * 60 * 1000;

interface KeyedCall {
  ownerId: string;
  key: string;
  /** Everything that makes two calls the same call. */
  request: unknown;
  resumable: boolean;
}

type Run = (effectId: string) => Promise<ToolResult>;

/** Gives a call that is repeated under one `idempotency_key` its first result, instead of a second effect. */
@Injectable()
export class Idempotency {
  private readonly underWay = new Map<string, Promise<unknown>>();

  constructor(
    @InjectRepository(IdempotencyRecord) private readonly records: Reader<IdempotencyRecord>,
    private readonly database: Database,
  ) {}

  /** A repeat that arrives while the first call runs waits for it. */
  async once(call: KeyedCall, run: Run): Promise<ToolResult> {
    const slot = `${call.ownerId} ${call.key}`;
    const turn = Promise.allSettled([this.underWay.get(slot)]).then(() => this.replayOrRun(call, run));
    this.underWay.set(slot, turn);
    try {
      return await turn;
    } finally {
      if (this.underWay.get(slot) === turn) this.underWay.delete(slot);
    }
  }

  private async replayOrRun({ ownerId, key, request, resumable }: KeyedCall, run: Run): Promise<ToolResult> {
    const requestHash = createHash('sha256').update(JSON.stringify(request)).digest('base64url');
    const earlier = await this.records.findOneBy({ ownerId, key });
    if (earlier && earlier.requestHash !== requestHash) {
      throw new DomainError(
        'idempotency_conflict',
        'That idempotency_key was used for a different call.',
        'Use a new key.',
      );
    }
    if (earlier?.result) {
      const first = JSON.parse(earlier.result) as ToolResult;
      first.output.replayed = true;
      return first;
    }
    if (earlier && !resumable) {
      throw new DomainError(
        'outcome_unknown',
        'The first call with that key was cut off, and may have taken effect.',
        'Inspect the project, then use a new key.',
        {
          stateChanged: null,
          details: { execution_state: 'outcome_unknown', direct_retry_safe: false },
        },
      );
    }

    const effectId = earlier?.effectId ?? (await this.claim({ ownerId, key, requestHash }));
    const result = await run(effectId);
    if (result.success || (result.output.state_changed !== false && result.output.error_kind !== 'outcome_unknown')) {
      await this.database.write((manager) =>
        manager.update(IdempotencyRecord, { ownerId, key }, { result: JSON.stringify(result) }),
      );
    } else if (result.output.state_changed === false && !earlier) {
      // Nothing happened, so the same key may try again, for instance once the runner is back.
      await this.database.write((manager) => manager.delete(IdempotencyRecord, { ownerId, key }));
    }
    return result;
  }

  private async claim(call: Pick<IdempotencyRecord, 'ownerId' | 'key' | 'requestHash'>): Promise<string> {
    const record = { ...call, effectId: newId(''), result: null, createdAt: Date.now() };
    await this.database.transaction(async (manager) => {
      await manager.delete(IdempotencyRecord, { createdAt: LessThan(record.createdAt - RETENTION_MS) });
      await manager.insert(IdempotencyRecord, record);
    });
    return record.effectId;
  }
}
