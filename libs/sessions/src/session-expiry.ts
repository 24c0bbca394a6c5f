import { Database, type Reader } from '@farhand/database';
import { NOTICE_MS, dateOf } from '@farhand/protocol';
import { Expires, type ExpiryHook, type Sweep } from '@farhand/retention';
import { RefExpiry } from '@farhand/tooling';
import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import {
  And,
  type FindOperator,
  type FindOptionsWhere,
  In,
  IsNull,
  LessThan,
  LessThanOrEqual,
  MoreThanOrEqual,
  Not,
  Or,
  Raw,
} from 'typeorm';
import { Messages, NOTICE_KEY } from './messages/messages.js';
import { SessionMessage } from './messages/session-message.entity.js';
import { SessionCloser } from './session-closer.js';
import { SessionEvent } from './session-event.entity.js';
import { SessionTerms } from './session-terms.js';
import { Session } from './session.entity.js';
import { SESSION_REF } from './sessions.js';
import { UnreleasedBaseline } from './unreleased-baseline.entity.js';

const CLOSE_PATIENCE_MS = 10_000;
const WARNED = Raw((column) => `${column} > "lastActiveAt"`) as FindOperator<number>;
const UNWARNED = Raw((column) => `COALESCE(${column}, 0) <= "lastActiveAt"`) as FindOperator<number>;

/** Takes idle sessions through the steps of `SessionTerms`. One is deleted once every domain has let go of it. */
@Injectable()
@Expires()
export class SessionExpiry implements ExpiryHook {
  constructor(
    @InjectRepository(Session) private readonly sessions: Reader<Session>,
    @InjectRepository(SessionMessage) private readonly posts: Reader<SessionMessage>,
    private readonly database: Database,
    private readonly terms: SessionTerms,
    private readonly closer: SessionCloser,
    private readonly messages: Messages,
    private readonly refs: RefExpiry,
  ) {}

  async expire(sweep: Sweep): Promise<void> {
    await this.close(sweep);
    if (this.terms.days < Infinity) await this.delete(sweep);
    await this.warn(sweep);
    // A runner that comes back after all that time names what it holds.
    if (sweep.cutoffs.sessions !== undefined)
      await sweep.deleteInBatches(UnreleasedBaseline, { createdAt: LessThan(sweep.cutoffs.sessions) });
  }

  afterExpiry(sweep: Sweep): Promise<void> {
    return this.refs.prune(sweep, SESSION_REF, async (ids) =>
      idsOf(await this.sessions.find({ select: { id: true }, where: { id: In(ids) } })),
    );
  }

  async sessionsUsedSince(sessionIds: string[], time: number): Promise<string[]> {
    const where = { sessionId: In(sessionIds), createdAt: MoreThanOrEqual(time), key: Or(IsNull(), Not(NOTICE_KEY)) };
    return (await this.posts.find({ select: { id: true, sessionId: true }, where })).map(({ sessionId }) => sessionId);
  }

  forgetSessions(sessionIds: string[], sweep: Sweep): Promise<void> {
    return sweep.deleteBy('sessionId', sessionIds, [SessionEvent, SessionMessage]);
  }

  async projectsInUse(projectKeys: string[]): Promise<(string | null)[]> {
    const where = { projectKey: In(projectKeys) };
    return (await this.sessions.find({ select: { id: true, projectKey: true }, where })).map(
      ({ projectKey }) => projectKey,
    );
  }

  /** A closed session counts, since its revisions can still be accepted. */
  async oldestOpenWork(): Promise<number> {
    return (await this.sessions.minimum('createdAt')) ?? Infinity;
  }

  private async warn(sweep: Sweep): Promise<void> {
    const warnedAt = Date.now();
    const idleSince = warnedAt - this.terms.idleUntilWarningMs;
    const where = { lastActiveAt: LessThan(idleSince), warnedAt: UNWARNED };
    for await (const batch of sweep.batches(Session, where)) {
      const used = new Set(await sweep.sessionsUsedSince(idsOf(batch), idleSince));
      const idle = batch.filter(({ id }) => !used.has(id));
      // The message comes first, so that no crash leaves a session due without one.
      for (const { id, lastActiveAt } of idle.filter(({ closed }) => !closed)) {
        const deletion = this.deletionOf({ warnedAt, lastActiveAt, closed: false });
        const text = `Unless it is used, this idle session closes on ${dateOf(warnedAt + NOTICE_MS)}, and its changes can then no longer be undone.${deletion} Any call in it keeps it open.`;
        await this.messages.notify(id, text, { requiresAck: true });
      }
      if (idle.length > 0)
        await this.database.write((manager) =>
          manager.update(Session, { ...where, id: In(idsOf(idle)) }, { warnedAt }),
        );
    }
  }

  private async close(sweep: Sweep): Promise<void> {
    const latest = Date.now() - NOTICE_MS;
    for await (const batch of sweep.batches(Session, { closed: false, warnedAt: WARNED })) {
      const due = (await this.stillIdle(batch, sweep)).filter(({ warnedAt }) => (warnedAt ?? Infinity) <= latest);
      for (const session of due) {
        const signal = AbortSignal.timeout(CLOSE_PATIENCE_MS);
        if (sweep.isCutShort || !(await this.closer.close(session, signal, { ifStill: warnedBy(latest) }))) continue;
        const text = `This session was closed for lack of use, so its changes can no longer be undone. The files are as they were.${this.deletionOf(session)}`;
        await this.messages.notify(session.id, text);
      }
    }
  }

  private async delete(sweep: Sweep): Promise<void> {
    const where = { closed: true, ...warnedBy(Date.now() - this.terms.warningUntilDeletionMs) };
    for await (const batch of sweep.batches(Session, where)) {
      const ids = idsOf(await this.stillIdle(batch, sweep));
      if (ids.length === 0) continue;
      await sweep.forgetSessions(ids);
      // That may have been cut short, and the next sweep finds what it left only through these rows.
      if (!sweep.isCutShort) await this.database.write((manager) => manager.delete(Session, { id: In(ids) }));
    }
  }

  /** Withdraws the warning of each that was used since in a way that its ledger does not show, and gives the others. */
  private async stillIdle(warned: Session[], sweep: Sweep): Promise<Session[]> {
    const used = new Set<string | null>();
    for (const time of new Set(warned.map(({ warnedAt }) => warnedAt))) {
      const ids = idsOf(warned.filter(({ warnedAt }) => warnedAt === time));
      for (const id of await sweep.sessionsUsedSince(ids, time ?? 0)) used.add(id);
    }
    if (used.size > 0)
      await this.database.write((manager) => manager.update(Session, { id: In([...used]) }, { warnedAt: null }));
    return warned.filter(({ id }) => !used.has(id));
  }

  private deletionOf(session: Pick<Session, 'warnedAt' | 'lastActiveAt' | 'closed'>): string {
    const { deletesAt } = this.terms.of(session);
    return deletesAt === undefined ? '' : ` On ${dateOf(deletesAt)} it is deleted, with its revisions.`;
  }
}

function warnedBy(time: number): FindOptionsWhere<Session> {
  return { warnedAt: And(WARNED, LessThanOrEqual(time)) };
}

function idsOf(sessions: Pick<Session, 'id'>[]): string[] {
  return sessions.map(({ id }) => id);
}
