import {
  DataSource,
  EntityManager,
  type EntityTarget,
  type InsertResult,
  type ObjectLiteral,
  type QueryDeepPartialEntity,
  type QueryRunner,
} from 'typeorm';
import type { UpsertOptions } from 'typeorm/repository/UpsertOptions.js';

type Rows<Entity> = QueryDeepPartialEntity<Entity> | QueryDeepPartialEntity<Entity>[];

/**
 * After writing several rows to SQLite, TypeORM selects them again in no particular order and merges them into the given
 * objects by position, keys included. One owner's object would get another's key, so TypeORM is given copies.
 */
class CopyingManager extends EntityManager {
  override insert<Entity extends ObjectLiteral>(
    target: EntityTarget<Entity>,
    rows: Rows<Entity>,
  ): Promise<InsertResult> {
    return super.insert(target, copyIfSeveral(rows));
  }

  override upsert<Entity extends ObjectLiteral>(
    target: EntityTarget<Entity>,
    rows: Rows<Entity>,
    conflict: string[] | UpsertOptions<Entity>,
  ): Promise<InsertResult> {
    return super.upsert(target, copyIfSeveral(rows), conflict);
  }
}

function copyIfSeveral<Entity>(rows: Rows<Entity>): Rows<Entity> {
  return Array.isArray(rows) ? rows.map((row) => ({ ...row })) : rows;
}

/** A data source whose writes of several rows leave the caller's objects as they were. */
export class Source extends DataSource {
  override createEntityManager(runner?: QueryRunner): EntityManager {
    return new CopyingManager(this, runner);
  }
}
