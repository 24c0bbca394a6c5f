import { DomainError } from '@farhand/protocol';
import type { ToolCall } from '@farhand/tooling';
import { Injectable } from '@nestjs/common';
import { Semaphore, withTimeout } from 'async-mutex';

const CELLS_AT_ONCE = 4;
const CELLS_PER_OWNER = 2;

/** Bounds this process's threads and memory for cells, and keeps one owner from taking them all. */
@Injectable()
export class CellSlots {
  private readonly shared = new Semaphore(CELLS_AT_ONCE);
  private readonly byOwner = new Map<string, { slots: Semaphore; cells: number }>();

  async run<Result>({ principal: { ownerId }, waitUntil }: ToolCall, cell: () => Promise<Result>): Promise<Result> {
    // A cell that has spent most of its call's time in the queue could not finish.
    const giveUpAt = (Date.now() + waitUntil) / 2;
    const busy = new DomainError('rate_limited', 'Too many cells are running.', 'Retry when yours have ended.');
    const inTurn = (slots: Semaphore, work: () => Promise<Result>): Promise<Result> =>
      withTimeout(slots, Math.max(1, giveUpAt - Date.now()), busy).runExclusive(work);

    const own = this.byOwner.get(ownerId) ?? { slots: new Semaphore(CELLS_PER_OWNER), cells: 0 };
    this.byOwner.set(ownerId, own);
    own.cells++;
    try {
      return await inTurn(own.slots, () => inTurn(this.shared, cell));
    } finally {
      if (--own.cells === 0) this.byOwner.delete(ownerId);
    }
  }
}
