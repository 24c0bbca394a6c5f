import { Bus } from '@farhand/cluster';
import { Database, databaseFault } from '@farhand/database';
import { DomainError, newId, sha256Url } from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import { setTimeout as sleep } from 'node:timers/promises';
import { LessThan } from 'typeorm';
import { IdempotencyRecord } from './idempotency-record.entity.js';
import type { ToolResult } from './result.js';

const RETENTION_MS = 7 * 24 * 60 * 60 * 1000;
const LOOK_AGAIN_MS = 200;

interface KeyedCall {
  ownerId: string;
  key: string;
  /** Everything that makes two calls the same call. */
  request: unknown;
  resumable: boolean;
  /** How long a repeat may wait for the first call on another replica. */
  waitUntil: number;
}

type Claim = Pick<IdempotencyRecord, 'ownerId' | 'key' | 'requestHash'>;
type Run = (effectId: string) => Promise<ToolResult>;

/** Gives a call that is repeated under one `idempotency_key` its first result, instead of a second effect. */
@Injectable()
export class Idempotency {
  private readonly underWay = new Map<string, Promise<unknown>>();

  constructor(
    private readonly database: Database,
    private readonly bus: Bus,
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

  private async replayOrRun({ ownerId, key, request, resumable, waitUntil }: KeyedCall, run: Run): Promise<ToolResult> {
    const requestHash = sha256Url(JSON.stringify(request));
    const { earlier, effectId } = await this.claim({ ownerId, key, requestHash }, resumable, waitUntil);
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

    const result = await run(effectId);
    const isFinal =
      result.success || (result.output.state_changed !== false && result.output.error_kind !== 'outcome_unknown');
    // If nothing happened, the same key may try again, for instance once the runner is back.
    const isVoid = !result.success && result.output.state_changed === false && !earlier;
    await this.database
      .write<unknown>((manager) =>
        isVoid
          ? manager.delete(IdempotencyRecord, { ownerId, key })
          : manager.update(
              IdempotencyRecord,
              { ownerId, key },
              { runningOn: null, result: isFinal ? JSON.stringify(result) : null },
            ),
      )
      .catch((error: unknown) => {
        // The tool has run, and its caller needs the result all the more now that no repeat can get it.
        const fault = databaseFault(error, false);
        if (!fault) throw error;
        result.output.not_recorded = fault.explanation;
      });
    return result;
  }

  /** Finds the earlier call, once no other replica is running it. If this one is to run, it is marked as running here. */
  private async claim(
    call: Claim,
    resumable: boolean,
    waitUntil: number,
  ): Promise<{ earlier: IdempotencyRecord | null; effectId: string }> {
    const { ownerId, key } = call;
    const runningOn = this.bus.replicaId;
    await this.database.write((manager) =>
      manager.delete(IdempotencyRecord, { createdAt: LessThan(Date.now() - RETENTION_MS) }),
    );
    for (;;) {
      const claimed = await this.database.transaction([`idempotency ${ownerId} ${key}`], async (manager) => {
        const earlier = await manager.findOneBy(IdempotencyRecord, { ownerId, key });
        const effectId = earlier?.effectId ?? newId('');
        if (!earlier) await manager.insert(IdempotencyRecord, { ...call, effectId, runningOn, createdAt: Date.now() });
        else if (earlier.requestHash === call.requestHash && earlier.result === null) {
          if (this.bus.isPeer(earlier.runningOn ?? '') && Date.now() < waitUntil) return undefined;
          if (resumable) await manager.update(IdempotencyRecord, { ownerId, key }, { runningOn });
        }
        return { earlier, effectId };
      });
      if (claimed) return claimed;
      await sleep(LOOK_AGAIN_MS);
    }
  }
}
