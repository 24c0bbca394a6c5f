import { Batches, Database } from '@farhand/database';
import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import type { EntityManager } from 'typeorm';
import { SessionEvent } from './session-event.entity.js';

export const MAX_EVENTS = 200;
const MAX_BATCH = 64;
/** A write costs PostgreSQL five round trips. Another replica learns of a routine read this much later. */
const LINGER_MS = 30;
const ACTIVITY_PRECISION_MS = 1000;
/** Reads take only the latest events, so the older ones can wait to be dropped together. */
const EVENTS_BETWEEN_TRIMS = 1000;

type NewEvent = Omit<SessionEvent, 'number'>;

/**
 * Every call in a session makes this write, so it is batched, and is SQL that both databases take: TypeORM spends
 * longer building a statement than SQLite does running it. It also leaves the session among the kept `Lookups`.
 */
@Injectable()
export class LedgerWriter implements OnModuleDestroy {
  private readonly batches = new Batches<NewEvent>((events) => this.write(events), MAX_BATCH);
  private readonly untrimmed: string[] = [];
  private unwritten = 0;
  private isHealthy = true;
  private marked = { ids: [] as string[], at: 0 };

  constructor(private readonly database: Database) {}

  async add(event: NewEvent): Promise<void> {
    // A read that went well is evidence of nothing, so it need not wait, as long as the ledger is keeping up.
    const isRoutine =
      event.effect === 'read' && (event.errorKind ?? event.expectedFailure ?? event.assertionName) === null;
    const mayGoOn = isRoutine && this.isHealthy && this.unwritten < MAX_BATCH;
    this.unwritten++;
    const lingerMs = mayGoOn && this.database.isShared ? LINGER_MS : 0;
    const written = this.batches.add(event, lingerMs).finally(() => this.unwritten--);
    written.then(
      () => (this.isHealthy = true),
      () => (this.isHealthy = false),
    );
    if (!mayGoOn) await written;
  }

  /** For whoever reads what this writes. */
  settled(): Promise<void> {
    return this.batches.settled();
  }

  onModuleDestroy(): Promise<void> {
    return this.settled();
  }

  private async write(events: NewEvent[]): Promise<void> {
    const ids = events.map(({ sessionId }) => sessionId);
    const toTrim = this.untrimmed.push(...ids) >= EVENTS_BETWEEN_TRIMS ? this.untrimmed.splice(0) : [];
    const keys = [...ids, ...toTrim].map((id) => `ledger ${id}`);
    await this.database.inTurn(keys, async (manager) => {
      await insert(manager, events);
      await this.markActive(manager, ids);
      for (const id of new Set(toTrim)) await trim(manager, id);
    });
  }

  /** Sessions are listed by this time, and a run of calls in the latest one changes no order. */
  private async markActive(manager: EntityManager, ids: string[]): Promise<void> {
    const at = Date.now();
    if (at - this.marked.at < ACTIVITY_PRECISION_MS && [...ids, ...this.marked.ids].every((id) => id === ids[0]))
      return;
    await run(
      manager,
      (bind) => `UPDATE sessions SET "lastActiveAt" = ${bind(at)} WHERE id IN (${ids.map(bind).join()})`,
    );
    this.marked = { ids, at };
  }
}

function insert(manager: EntityManager, events: NewEvent[]): Promise<void> {
  const columns = Object.keys(events[0] ?? {}) as (keyof NewEvent)[];
  const names = columns.map((name) => `"${name}"`).join();
  return run(manager, (bind) => {
    const rows = events.map((event, at) => {
      const place = events.slice(0, at + 1).filter(({ sessionId }) => sessionId === event.sessionId).length;
      return `(${lastNumber(bind(event.sessionId))} + ${place}, ${columns.map((name) => bind(event[name])).join()})`;
    });
    return `INSERT INTO session_events (number, ${names}) VALUES ${rows.join()}`;
  });
}

/** The verdict rests on the calls that made a claim and on their reruns, so those stay. */
function trim(manager: EntityManager, id: string): Promise<void> {
  return run(manager, (bind) => {
    const session = bind(id);
    const identity = `tool || ' ' || COALESCE(subject, '')`;
    return `DELETE FROM session_events
      WHERE "sessionId" = ${session} AND number <= ${lastNumber(session)} - ${MAX_EVENTS} AND "assertionName" IS NULL
      AND ${identity} NOT IN (
        SELECT ${identity} FROM session_events WHERE "sessionId" = ${session} AND "expectedFailure" IS NOT NULL
      )`;
  });
}

function lastNumber(session: string): string {
  return `COALESCE((SELECT MAX(number) FROM session_events WHERE "sessionId" = ${session}), 0)`;
}

/** SQLite numbers the parameters as it meets them, so `bind` must be called in the statement's order. */
async function run(manager: EntityManager, statement: (bind: (value: unknown) => string) => string): Promise<void> {
  const values: unknown[] = [];
  const sql = statement((value) => `$${values.push(value)}`);
  await manager.query(sql, values);
}
