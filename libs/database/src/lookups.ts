import { Injectable } from '@nestjs/common';
import { DataSource, type EntityMetadata, type ObjectLiteral } from 'typeorm';
import { isPostgres } from './driver.js';
import { gather } from './gather.js';
import { type Lookup, type Stored, type Value, hydrate, lookUp } from './lookup-statement.js';

/** Bounds both the memory used and how long a change made to the file by hand goes unseen. */
const KEEP_MS = 1000;

type Entity<Row> = new () => Row;
type Values<Row> = { [Column in keyof Row]?: Extract<Row[Column], Value> | readonly Extract<Row[Column], Value>[] };

/**
 * Finds the rows that every call or connection needs, such as its token, session and project. Lookups that come
 * together share a statement, which starts after the last was asked for, so none gets an old answer. On SQLite this
 * process makes every write, so an answer is also kept until its table is written to, and is dropped before that write
 * reports success.
 */
@Injectable()
export class Lookups {
  private readonly ask = gather((lookups: readonly Lookup[]) => lookUp(this.source, lookups));
  private readonly kept = new Map<unknown, Map<string, Promise<Stored[]>>>();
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
    const metadata = this.source.getMetadata(entity);
    const lookup = { metadata, where: where as Lookup['where'] };
    const rows = await (isPostgres(this.source) ? this.ask(lookup) : this.recall(lookup));
    return rows.map((stored) => hydrate(metadata, new entity(), stored));
  }

  /** For `Database`, when a write has ended. What was read meanwhile may be from before it, or rolled back. */
  forgetWritten(): void {
    for (const entity of this.written) this.kept.delete(entity);
    this.written.clear();
  }

  private recall(lookup: Lookup): Promise<Stored[]> {
    const key = JSON.stringify(lookup.where);
    const answers = this.kept.get(lookup.metadata.target) ?? new Map<string, Promise<Stored[]>>();
    const known = answers.get(key);
    if (known) return known;
    const rows = this.ask(lookup);
    this.kept.set(lookup.metadata.target, answers.set(key, rows));
    rows.catch(() => answers.delete(key));
    return rows;
  }
}
