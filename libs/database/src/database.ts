import { Injectable } from '@nestjs/common';
import { Mutex } from 'async-mutex';
import { DataSource, type EntityManager, type ObjectLiteral, type Repository } from 'typeorm';

/** A repository without its writing half: inject this, and write through `Database`. */
export type Reader<Entity extends ObjectLiteral> = Pick<
  Repository<Entity>,
  'find' | 'findBy' | 'findOne' | 'findOneBy' | 'findAndCount' | 'count' | 'countBy' | 'existsBy' | 'maximum'
>;

/**
 * Runs writes one at a time. SQLite has one shared connection here, so a write made while another caller's
 * transaction is open would be rolled back with it after it had reported success.
 * Await nothing but the database inside either method.
 */
@Injectable()
export class Database {
  private readonly writes = new Mutex();

  constructor(private readonly source: DataSource) {}

  /** For one statement. */
  write<Result>(work: (manager: EntityManager) => Promise<Result>): Promise<Result> {
    return this.writes.runExclusive(() => work(this.source.manager));
  }

  transaction<Result>(work: (manager: EntityManager) => Promise<Result>): Promise<Result> {
    return this.writes.runExclusive(() => this.source.transaction(work));
  }
}
