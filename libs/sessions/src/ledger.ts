import { Database, type Reader } from '@farhand/database';
import { redact, redactedLine } from '@farhand/protocol';
import { type CallListener, CallObserver, type FinishedCall } from '@farhand/tooling';
import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import type { EntityManager } from 'typeorm';
import { LedgerWriter, MAX_EVENTS } from './ledger-writer.js';
import { SessionEvent } from './session-event.entity.js';
import { Session } from './session.entity.js';

const SUBJECT_LENGTH = 160;

/** The latest calls of each session. */
@Injectable()
@CallObserver()
export class Ledger implements CallListener {
  constructor(
    @InjectRepository(SessionEvent) private readonly events: Reader<SessionEvent>,
    private readonly database: Database,
    private readonly writer: LedgerWriter,
  ) {}

  /** Oldest first. */
  async latest(sessionId: string, limit = MAX_EVENTS): Promise<SessionEvent[]> {
    await this.writer.settled();
    return (await this.events.find({ where: { sessionId }, order: { number: 'DESC' }, take: limit })).reverse();
  }

  /** Oldest first: the latest calls, and however old, each that made a claim or reran one. */
  async kept(sessionId: string): Promise<SessionEvent[]> {
    await this.writer.settled();
    return this.events.find({ where: { sessionId }, order: { number: 'ASC' } });
  }

  async afterCall({
    spec,
    call,
    sessions,
    subject,
    errorKind,
    stateChanged,
    startedAt,
  }: FinishedCall): Promise<undefined> {
    const { assertionName, expectedFailure, expectedFailureKind } = call.expectation;
    const { ownerId, isPerson } = call.principal;
    const isWork = !isPerson && stateChanged !== false && spec.effect !== 'read' && spec.effect !== 'record';
    for (const { id: sessionId, closed, ownerId: openerId } of sessions) {
      if (closed) continue;
      if (isWork && ownerId !== openerId)
        await this.database.inTurn([`session ${sessionId}`], (manager) => noteHelper(manager, sessionId, ownerId));
      await this.writer.add({
        sessionId,
        actor: call.principal.name,
        tool: spec.name,
        effect: spec.effect,
        subject: subject ? headline(subject) : null,
        errorKind: errorKind ?? null,
        assertionName: assertionName ? storable(redact(assertionName)) : null,
        expectedFailure: storable(expectedFailureKind) ?? (expectedFailure ? 'any' : null),
        at: startedAt,
        durationMs: Date.now() - startedAt,
      });
    }
    return undefined;
  }
}

async function noteHelper(manager: EntityManager, id: string, userId: string): Promise<void> {
  const { helperIds } = await manager.findOneByOrFail(Session, { id });
  if (!helperIds.includes(userId)) await manager.update(Session, { id }, { helperIds: [...helperIds, userId] });
}

/** PostgreSQL refuses a NUL, and would refuse the other calls of its batch with it. */
function storable(text: string | undefined): string | null {
  return text?.replaceAll('\0', ' ') ?? null;
}

/** Of a text that may be very long, so only its start is searched for credentials. */
export function headline(text: string, length = SUBJECT_LENGTH): string {
  return redactedLine(text.slice(0, length * 20), length);
}
