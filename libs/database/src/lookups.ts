import { Injectable } from '@nestjs/common';
import { DataSource, type EntityMetadata, type FindOptionsWhere, type ObjectLiteral } from 'typeorm';
import { isPostgres } from './driver.js';

/** Bounds both the memory used and how long a change made to the file by hand goes unseen. */
const KEEP_MS = 1000;

type Entity<Row> = new () => Row;
type Values<Row> = { [Column in keyof Row]?: Extract<Row[Column], string | number | boolean> };

/**
 * Finds the rows that every call needs, such as its token, session and project. On SQLite this process makes every
 * write, so an answer is kept until its table is written to, and is dropped before that write reports success. On
 * PostgreSQL other replicas write too, and nothing is kept.
 */
@Injectable()
export class Lookups {
  private readonly kept = new Map<unknown, Map<string, Promise<ObjectLiteral[]>>>();
  private readonly written = new Set<unknown>();

  constructor(private readonly source: DataSource) {
    if (isPostgres(source)) return;
    const note = ({ metadata }: { metadata: EntityMetadata }): void => void this.written.add(metadata.target);
    source.subscribers.push({ beforeInsert: note, beforeUpdate: note, beforeRemove: note });
    setInterval(() => this.kept.clear(), KEEP_MS).unref();
  }

  /** By values that are unique to a row. */
  async one<Row extends ObjectLiteral>(entity: Entity<Row>, where: Values<Row>): Promise<Row | null> {
    return (await this.all(entity, where))[0] ?? null;
  }

  async all<Row extends ObjectLiteral>(entity: Entity<Row>, where: Values<Row>): Promise<Row[]> {
    const find = (): Promise<Row[]> => this.source.manager.findBy(entity, where as FindOptionsWhere<Row>);
    if (isPostgres(this.source)) return find();
    const key = JSON.stringify(where);
    const answers = this.kept.get(entity) ?? new Map<string, Promise<ObjectLiteral[]>>();
    const rows = answers.get(key) ?? find();
    this.kept.set(entity, answers.set(key, rows));
    try {
      // Callers add fields to what they get.
      return (await rows).map((row) => Object.assign(new entity(), row));
    } catch (error) {
      answers.delete(key);
      throw error;
    }
  }

  /** For `Database`, when a write has ended. What was read meanwhile may be from before it, or rolled back. */
  forgetWritten(): void {
    for (const entity of this.written) this.kept.delete(entity);
    this.written.clear();
  }
}
