import type { Reader } from '@farhand/database';
import { Expires, type ExpiryHook, type Sweep } from '@farhand/retention';
import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { In, LessThan, MoreThanOrEqual } from 'typeorm';
import { SessionMessage } from './messages/session-message.entity.js';
import { SessionCloser } from './session-closer.js';
import { SessionEvent } from './session-event.entity.js';
import { Session } from './session.entity.js';

const CLOSE_PATIENCE_MS = 10_000;

/** Deletes idle sessions, each once every domain has let go of it. */
@Injectable()
@Expires()
export class SessionExpiry implements ExpiryHook {
  constructor(
    @InjectRepository(Session) private readonly sessions: Reader<Session>,
    @InjectRepository(SessionMessage) private readonly messages: Reader<SessionMessage>,
    private readonly closer: SessionCloser,
  ) {}

  async expire(sweep: Sweep): Promise<void> {
    const cutoff = sweep.cutoffs.sessions;
    if (cutoff === undefined) return;
    const letGo = async (sessions: Session[]): Promise<void> => {
      for (const session of sessions.filter(({ closed }) => !closed))
        await this.closer.close(session, AbortSignal.timeout(CLOSE_PATIENCE_MS));
      await sweep.forgetSessions(sessions.map(({ id }) => id));
    };
    await sweep.deleteInBatches(
      Session,
      { where: { lastActiveAt: LessThan(cutoff) }, order: { lastActiveAt: 'ASC', id: 'ASC' } },
      {
        spare: (sessions) =>
          sweep.sessionsUsedSince(
            sessions.map(({ id }) => id),
            cutoff,
          ),
        first: letGo,
      },
    );
  }

  async sessionsUsedSince(sessionIds: string[], time: number): Promise<string[]> {
    const where = { sessionId: In(sessionIds), createdAt: MoreThanOrEqual(time) };
    return (await this.messages.find({ select: { id: true, sessionId: true }, where })).map(
      ({ sessionId }) => sessionId,
    );
  }

  forgetSessions(sessionIds: string[], sweep: Sweep): Promise<void> {
    return sweep.deleteBy('sessionId', sessionIds, [SessionEvent, SessionMessage]);
  }

  async oldestOpenWork(): Promise<number> {
    return (await this.sessions.minimum('createdAt', { closed: false })) ?? Infinity;
  }
}
