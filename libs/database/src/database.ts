import { type BeforeApplicationShutdown, Injectable } from '@nestjs/common';
import { Mutex } from 'async-mutex';
import { DataSource, type EntityManager, type ObjectLiteral, type Repository } from 'typeorm';
import { PATIENCE_MS, isPostgres, leaveFailedTransaction } from './driver.js';
import { Lookups } from './lookups.js';
import { Turns } from './turns.js';

/** A frozen replica cannot keep its locks. Both they and that limit end with the transaction, as PgBouncer needs. */
const LOCK = `SELECT set_config('idle_in_transaction_session_timeout', '${PATIENCE_MS}', true),
  (SELECT count(pg_advisory_xact_lock(hashtextextended(key, 0))) FROM unnest($1::text[]) AS key)`;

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
/** It cannot read, since what it read could have changed before it wrote. */
type Writer = Pick<EntityManager, 'insert' | 'update' | 'upsert' | 'delete' | 'deleteAll' | 'query'>;

/**
 * The way of every write. Work that reads and then writes names what it touches by keys, such as `job ID`, and takes
 * turns with all work that names one of them, on any replica. SQLite has one shared connection here, where a write made
 * during another caller's transaction would be rolled back with it, so there all writes take turns. Await nothing but
 * `manager` inside a write.
 */
@Injectable()
export class Database implements BeforeApplicationShutdown {
  private readonly onlyConnection = new Mutex();
  /** Those who wait here hold no connection, so a busy key cannot drain the pool. */
  private readonly turns = new Turns(2 * PATIENCE_MS);
  private readonly underWay = new Set<Promise<unknown>>();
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
    await Promise.allSettled(this.underWay);
  }

  /** For one statement, whose own conditions make it safe beside any other. */
  write<Result>(work: (writer: Writer) => Promise<Result>): Promise<Result> {
    return this.track(this.isShared ? work(this.source.manager) : this.alone(() => work(this.source.manager)));
  }

  /** For reads and then a write. It spares SQLite a transaction, so a failure undoes nothing there. */
  inTurn<Result>(keys: string[], work: Work<Result>): Promise<Result> {
    return this.isShared ? this.transaction(keys, work) : this.track(this.alone(() => work(this.source.manager)));
  }

  /** For several writes, all or none. */
  transaction<Result>(keys: string[], work: Work<Result>): Promise<Result> {
    if (!this.isShared) return this.track(this.alone(() => this.source.transaction(work)));
    const inOrder = [...new Set(keys)].sort();
    const locked: Work<Result> = (manager) => this.lock(manager, inOrder).then(() => work(manager));
    return this.track(this.turns.take(inOrder, () => this.source.transaction(locked)));
  }

  /** Adds keys to a transaction. Work that starts with one of them must take no other, or the two could deadlock. */
  async lock(manager: EntityManager, keys: string[]): Promise<void> {
    if (this.isShared) await manager.query(LOCK, [keys]);
  }

  async ping(): Promise<void> {
    await this.source.query('SELECT 1');
  }

  private track<Result>(write: Promise<Result>): Promise<Result> {
    this.underWay.add(write);
    return write.finally(() => this.underWay.delete(write));
  }

  private alone<Result>(work: () => Promise<Result>): Promise<Result> {
    return this.onlyConnection.runExclusive(async () => {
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
}
