import { Database, type Reader } from '@farhand/database';
import { clip, redact } from '@farhand/protocol';
import { type CallListener, CallObserver, type FinishedCall } from '@farhand/tooling';
import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { type EntityManager, LessThanOrEqual } from 'typeorm';
import { SessionEvent } from './session-event.entity.js';
import { Session } from './session.entity.js';

export const MAX_EVENTS = 200;
const SUBJECT_LENGTH = 160;

/** The latest calls of each session. */
@Injectable()
@CallObserver()
export class Ledger implements CallListener {
  constructor(
    @InjectRepository(SessionEvent) private readonly events: Reader<SessionEvent>,
    private readonly database: Database,
  ) {}

  /** Oldest first. */
  async latest(sessionId: string, limit = MAX_EVENTS): Promise<SessionEvent[]> {
    return (await this.events.find({ where: { sessionId }, order: { number: 'DESC' }, take: limit })).reverse();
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
    for (const { id: sessionId, closed } of sessions) {
      if (closed) continue;
      const event = {
        sessionId,
        actor: call.principal.name,
        tool: spec.name,
        effect: spec.effect,
        subject: subject ? summarise(subject) : null,
        errorKind: errorKind ?? null,
        assertionName: assertionName ? redact(assertionName) : null,
        expectedFailure: expectedFailureKind ?? (expectedFailure ? 'any' : null),
        at: startedAt,
        durationMs: Date.now() - startedAt,
      };
      await this.database.writeApart(sessionId, async (manager) => {
        const number = ((await manager.maximum(SessionEvent, 'number', { sessionId })) ?? 0) + 1;
        await manager.insert(SessionEvent, { ...event, number });
        await manager.update(Session, { id: sessionId }, { lastActiveAt: Date.now() });
        if (isWork) await noteHelper(manager, sessionId, ownerId);
        if (number > MAX_EVENTS)
          await manager.delete(SessionEvent, { sessionId, number: LessThanOrEqual(number - MAX_EVENTS) });
      });
    }
    return undefined;
  }
}

async function noteHelper(manager: EntityManager, id: string, userId: string): Promise<void> {
  const { ownerId, helperIds } = await manager.findOneByOrFail(Session, { id });
  if (![ownerId, ...helperIds].includes(userId))
    await manager.update(Session, { id }, { helperIds: [...helperIds, userId] });
}

/** Redacted before the final cut, which could otherwise leave half a credential that no pattern knows. */
export function summarise(text: string, length = SUBJECT_LENGTH): string {
  return clip(
    redact(text.slice(0, length * 20))
      .replace(/[\s\0]+/g, ' ')
      .trim(),
    length,
  );
}
