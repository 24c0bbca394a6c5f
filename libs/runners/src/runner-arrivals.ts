import { Database, gather } from '@farhand/database';
import { newId } from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import { In } from 'typeorm';
import { Runner } from './runner.entity.js';

/** Runners that arrive within it also take their later steps together, and share those statements too. */
const WINDOW_MS = 25;

type Arrival = Pick<Runner, 'ownerId' | 'clientId' | 'facts'>;
type Connection = Pick<Runner, 'key' | 'epoch' | 'ownerId' | 'clientId'>;

/** Records the runners that come and go, many at once, since after a restart the whole fleet does. */
@Injectable()
export class RunnerArrivals {
  readonly checkIn = gather((arrivals: readonly Arrival[]) => this.checkAllIn(arrivals), WINDOW_MS);
  readonly checkOut = gather((connections: readonly Connection[]) => this.checkAllOut(connections), WINDOW_MS);

  constructor(private readonly database: Database) {}

  private checkAllIn(arrivals: readonly Arrival[]): Promise<Connection[]> {
    return this.database.inTurn(arrivals.map(lockOf), async (manager) => {
      const known = await manager.find(Runner, {
        select: { key: true, epoch: true, ownerId: true, clientId: true },
        where: arrivals.map(({ ownerId, clientId }) => ({ ownerId, clientId })),
      });
      const latest = new Map(known.map((runner) => [lockOf(runner), runner]));
      const connections = arrivals.map((arrival) => {
        const { key = newId(''), epoch = 0 } = latest.get(lockOf(arrival)) ?? {};
        const runner = { ...arrival, key, epoch: epoch + 1, lastSeenAt: Date.now() };
        latest.set(lockOf(arrival), runner);
        return runner;
      });
      await manager.upsert(Runner, [...latest.values()], ['key']);
      return connections;
    });
  }

  private async checkAllOut(connections: readonly Connection[]): Promise<undefined[]> {
    await this.database.inTurn(connections.map(lockOf), (manager) =>
      manager.update(Runner, { key: In(connections.map(({ key }) => key)) }, { lastSeenAt: Date.now() }),
    );
    return connections.map(() => undefined);
  }
}

function lockOf({ ownerId, clientId }: Pick<Runner, 'ownerId' | 'clientId'>): string {
  return `runner ${ownerId} ${clientId}`;
}
