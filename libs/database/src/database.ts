import { type BeforeApplicationShutdown, Injectable } from '@nestjs/common';
import { Mutex, withTimeout } from 'async-mutex';
import { DataSource, type EntityManager, type ObjectLiteral, type Repository } from 'typeorm';
import { PATIENCE_MS, isPostgres, leaveFailedTransaction } from './driver.js';
import { Lookups } from './lookups.js';

/** A repository without its writing half: inject this, and write through `Database`. */
export type Reader<Entity extends ObjectLiteral> = Pick<
  Repository<Entity>,
  | 'find'
  | 'findBy'
  | 'findOne'
  | 'findOneBy'
  | 'findAndCount'
  | 'count'
  | 'countBy'
  | 'existsBy'
  | 'minimum'
  | 'maximum'
>;

type Work<Result> = (manager: EntityManager) => Promise<Result>;

/**
 * Runs writes one at a time, so that each can read and then write without a race. SQLite has one shared connection
 * here, where a write made during another caller's transaction would be rolled back with it after it had reported
 * success. On PostgreSQL a lock gives every replica the same order. Await nothing but the database inside a write.
 */
@Injectable()
export class Database implements BeforeApplicationShutdown {
  private readonly writes = new Mutex();
  private readonly writesInTime = withTimeout(
    this.writes,
    2 * PATIENCE_MS,
    new Error('Timeout in the queue of writes'),
  );
  /** Other replicas may use it too. */
  readonly isShared: boolean;

  constructor(
    private readonly source: DataSource,
    private readonly lookups: Lookups,
  ) {
    this.isShared = isPostgres(source);
  }

  /** The connection closes next, and writes that no caller awaits may still be queued. */
  async beforeApplicationShutdown(): Promise<void> {
    await this.writes.waitForUnlock();
  }

  /** For one statement that changes something. */
  write<Result>(work: Work<Result>): Promise<Result> {
    return this.isShared ? this.transaction(work) : this.alone(() => work(this.source.manager));
  }

  transaction<Result>(work: Work<Result>): Promise<Result> {
    if (this.isShared) return this.writesInTime.runExclusive(() => this.locked([''], work));
    return this.alone(() => this.source.transaction(work));
  }

  /** For frequent work that only has to take turns with other work on the same keys, such as some sessions' ledgers. */
  writeApart<Result>(keys: string[], work: Work<Result>): Promise<Result> {
    return this.isShared ? this.locked(keys, work) : this.write(work);
  }

  /** For one insert that depends on nothing. */
  append<Result>(work: Work<Result>): Promise<Result> {
    return this.isShared ? work(this.source.manager) : this.write(work);
  }

  async ping(): Promise<void> {
    await this.source.query('SELECT 1');
  }

  private alone<Result>(work: () => Promise<Result>): Promise<Result> {
    return this.writes.runExclusive(async () => {
      try {
        return await work();
      } catch (error) {
        await leaveFailedTransaction(this.source);
        throw error;
      } finally {
        this.lookups.forgetWritten();
      }
    });
  }

  /** Every replica takes its locks in the same order, so none can wait for one that waits for it. */
  private locked<Result>(keys: string[], work: Work<Result>): Promise<Result> {
    return this.source.transaction(async (manager) => {
      const lock = 'SELECT pg_advisory_xact_lock(hashtextextended(key, 0)) FROM unnest($1::text[]) AS key';
      await manager.query(lock, [[...new Set(keys)].sort()]);
      return work(manager);
    });
  }
}
