import { Database, type Reader } from '@farhand/database';
import { DomainError, newId, recovery, redact } from '@farhand/protocol';
import type { Principal } from '@farhand/tooling';
import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { type EntityManager, In } from 'typeorm';
import { Session } from '../session.entity.js';
import {
  type Assignment,
  type Draft,
  MAX_MESSAGES,
  type Posted,
  assignmentIn,
  digestOf,
  leastNeeded,
  messageIn,
  replayOf,
} from './board.js';
import { SessionMessage } from './session-message.entity.js';

const UNACKNOWLEDGED = In(['due', 'shown']);

/** Of the server's own message in a session. A caller's key is stored behind a prefix, so none can be this. */
export const NOTICE_KEY = 'notice';

interface Author {
  principal: Pick<Principal, 'ownerId' | 'name' | 'isPerson'>;
  recorder?: { id: string };
}

/** What those who work in a session, and those who watch it, say to each other. Callers have checked access. */
@Injectable()
export class Messages {
  constructor(
    @InjectRepository(SessionMessage) private readonly messages: Reader<SessionMessage>,
    private readonly database: Database,
  ) {}

  /** Newest first. */
  of(sessionId: string): Promise<SessionMessage[]> {
    return this.messages.find({ where: { sessionId }, order: { number: 'DESC' } });
  }

  post(sessionId: string, author: Author, draft: Draft): Promise<Posted> {
    return this.change(sessionId, (manager, all) => post(manager, sessionId, all, author, draft));
  }

  /** Posts all of them, or none. */
  postAll(sessionId: string, author: Author, drafts: Draft[]): Promise<Posted[]> {
    return this.change(sessionId, async (manager) => {
      const posted: Posted[] = [];
      for (const draft of drafts)
        posted.push(await post(manager, sessionId, await allIn(manager, sessionId), author, draft));
      return posted;
    });
  }

  /** Says what becomes of the session, in place of what the server said before. */
  async notify(sessionId: string, text: string, { requiresAck = false } = {}): Promise<void> {
    const author = { principal: { ownerId: '', name: 'Farhand' } };
    await this.change(sessionId, async (manager, all) => {
      await manager.delete(SessionMessage, { sessionId, key: NOTICE_KEY });
      const others = all.filter(({ key }) => key !== NOTICE_KEY);
      await add(manager, sessionId, others, author, { kind: 'note', text, key: NOTICE_KEY, requiresAck });
    });
  }

  /** Replies to a message, which also acknowledges it. The same answer is not given twice. */
  async answer(sessionId: string, author: Author, replyTo: string, text: string): Promise<void> {
    await this.post(sessionId, author, { kind: 'answer', text, replyTo, key: digestOf([replyTo, text]) });
    await this.acknowledge(sessionId, [replyTo]);
  }

  async assignment(sessionId: string, todoId: string): Promise<Assignment> {
    return assignmentIn(await this.of(sessionId), todoId);
  }

  /** Adds one answer and resolves the todo, or does neither. */
  complete(sessionId: string, author: Author, answer: Draft & { replyTo: string }, fence: string): Promise<Posted> {
    return this.change(sessionId, async (manager, all) => {
      const keyed = { ...answer, key: `complete ${answer.replyTo} ${answer.key ?? ''}` };
      const earlier = replayOf(all, keyed);
      if (earlier) return earlier;
      const assignment = assignmentIn(all, answer.replyTo);
      if (assignment.fence !== fence) {
        const suggested_call = recovery('get_session_assignment', {
          session_id: sessionId,
          message_id: answer.replyTo,
        });
        throw new DomainError('assignment_stale', 'The todo has changed since that fence.', 'Read it again first.', {
          details: { suggested_call },
        });
      }
      const posted = await add(manager, sessionId, all, author, keyed);
      await settle(manager, assignment.todo, null);
      return posted;
    });
  }

  /** Safe to repeat. A todo is completed instead, under its fence. */
  async resolve(sessionId: string, id: string, resolution: string): Promise<void> {
    await this.change(sessionId, async (manager, all) => {
      const message = messageIn(all, id);
      if (message.kind === 'todo' && !message.resolved)
        throw new DomainError('invalid_arguments', `${id} is a todo.`, 'Use complete_session_message.');
      if (!message.resolved) await settle(manager, message, redact(resolution));
    });
  }

  async acknowledge(sessionId: string, ids: string[]): Promise<void> {
    await this.change(sessionId, (manager) =>
      manager.update(
        SessionMessage,
        { sessionId, id: In(ids), delivery: UNACKNOWLEDGED },
        { delivery: 'acknowledged' },
      ),
    );
  }

  async markShown(ids: string[]): Promise<void> {
    await this.database.write((manager) =>
      manager.update(SessionMessage, { id: In(ids), delivery: 'due' }, { delivery: 'shown' }),
    );
  }

  /** Keeps the session's flag true to its messages, which spares every other call a look at them. */
  private change<Result>(
    sessionId: string,
    work: (manager: EntityManager, all: SessionMessage[]) => Promise<Result>,
  ): Promise<Result> {
    return this.database.transaction([`session ${sessionId}`], async (manager) => {
      const result = await work(manager, await allIn(manager, sessionId));
      const waiting = await manager.existsBy(SessionMessage, { sessionId, delivery: UNACKNOWLEDGED });
      await manager.update(Session, { id: sessionId }, { awaitsAck: waiting });
      return result;
    });
  }
}

function allIn(manager: EntityManager, sessionId: string): Promise<SessionMessage[]> {
  return manager.find(SessionMessage, { where: { sessionId }, order: { number: 'DESC' } });
}

async function post(
  manager: EntityManager,
  sessionId: string,
  all: SessionMessage[],
  author: Author,
  draft: Draft,
): Promise<Posted> {
  const keyed = { ...draft, key: draft.key && `post ${author.principal.ownerId} ${draft.key}` };
  const earlier = replayOf(all, keyed);
  if (earlier) return earlier;
  if (draft.replyTo !== undefined) messageIn(all, draft.replyTo);
  return add(manager, sessionId, all, author, keyed);
}

async function add(
  manager: EntityManager,
  sessionId: string,
  all: SessionMessage[],
  author: Author,
  draft: Draft,
): Promise<Posted> {
  // The server's one notice has a place even on a board that is full.
  if (all.length >= MAX_MESSAGES && draft.key !== NOTICE_KEY)
    await manager.delete(SessionMessage, { id: leastNeeded(all).id });
  const { kind, text, tags = [], priority = 'normal', replyTo = null, requiresAck, key = null } = draft;
  const { principal, recorder } = author;
  const id = newId('wc_msg_');
  await manager.insert(SessionMessage, {
    ...{ id, sessionId, kind, priority, replyTo, key },
    number: (all[0]?.number ?? 0) + 1,
    text: redact(text),
    tags: tags.map(redact),
    author: principal.name,
    byPerson: principal.isPerson ?? false,
    authorSessionId: recorder && recorder.id !== sessionId ? recorder.id : null,
    delivery: requiresAck ? 'due' : null,
    resolved: false,
    digest: digestOf(draft),
    createdAt: Date.now(),
  });
  return { id };
}

async function settle(
  manager: EntityManager,
  { id, delivery }: SessionMessage,
  resolution: string | null,
): Promise<void> {
  await manager.update(SessionMessage, { id }, { resolved: true, resolution, delivery: delivery && 'acknowledged' });
}
