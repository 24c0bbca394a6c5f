import { Database, type Reader } from '@farhand/database';
import { DomainError, clip, newId, recovery, redact } from '@farhand/protocol';
import type { Principal } from '@farhand/tooling';
import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { createHash } from 'node:crypto';
import { type EntityManager, In } from 'typeorm';
import { Session } from '../session.entity.js';
import { awaitsAck } from './message-view.js';
import { type MessageKind, type Priority, SessionMessage } from './session-message.entity.js';

const MAX_MESSAGES = 200;
const UNACKNOWLEDGED = In(['due', 'shown']);

export interface Author {
  principal: Principal;
  recorder?: { id: string };
}

export interface Draft {
  kind: MessageKind;
  text: string;
  tags?: string[];
  priority?: Priority;
  replyTo?: string;
  requiresAck?: boolean;
  /** A repeat under it gives the first message. */
  key?: string;
}

export interface Posted {
  id: string;
  replayed?: true;
}

export interface Assignment {
  todo: SessionMessage;
  replies: SessionMessage[];
  /** Changes with every reply, so that nobody completes a todo without having read them all. */
  fence: string;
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
    return this.change(sessionId, async (manager, all) => {
      const keyed = { ...draft, key: draft.key && `post ${author.principal.ownerId} ${draft.key}` };
      const earlier = replayOf(all, keyed);
      if (earlier) return earlier;
      if (draft.replyTo !== undefined) among(all, draft.replyTo);
      return add(manager, sessionId, all, author, keyed);
    });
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
      const message = among(all, id);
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
    return this.database.transaction(async (manager) => {
      const result = await work(
        manager,
        await manager.find(SessionMessage, { where: { sessionId }, order: { number: 'DESC' } }),
      );
      const waiting = await manager.existsBy(SessionMessage, { sessionId, delivery: UNACKNOWLEDGED });
      await manager.update(Session, { id: sessionId }, { awaitsAck: waiting });
      return result;
    });
  }
}

function among(all: SessionMessage[], id: string): SessionMessage {
  const message = all.find((candidate) => candidate.id === id);
  if (message) return message;
  const cause = `The session has no message ${clip(id, 40)}.`;
  throw new DomainError('session_message_not_found', cause, 'list_session_messages shows them.');
}

function assignmentIn(all: SessionMessage[], todoId: string): Assignment {
  const todo = among(all, todoId);
  const replies = all.filter(({ replyTo }) => replyTo === todoId).reverse();
  if (todo.kind !== 'todo')
    throw new DomainError('session_message_not_todo', `That message is a ${todo.kind}.`, 'Close it with _wc.resolve.');
  if (todo.resolved) {
    const answer = replies.find(({ key }) => key?.startsWith('complete '));
    throw new DomainError('already_completed', 'That todo was already completed.', 'Do not redo it.', {
      details: { answer_message_id: answer?.id },
    });
  }
  return { todo, replies, fence: `wsa2_${digestOf([todoId, replies.map(({ id }) => id)])}` };
}

function replayOf(all: SessionMessage[], draft: Draft): Posted | undefined {
  const earlier = all.find(({ key }) => key === draft.key);
  if (earlier && earlier.digest !== digestOf(draft))
    throw new DomainError('idempotency_conflict', 'That key was used for a different message.', 'Use a new key.');
  return earlier && { id: earlier.id, replayed: true };
}

async function add(
  manager: EntityManager,
  sessionId: string,
  all: SessionMessage[],
  author: Author,
  draft: Draft,
): Promise<Posted> {
  if (all.length >= MAX_MESSAGES) await manager.delete(SessionMessage, { id: leastNeeded(all).id });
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

/** The oldest that nobody waits on, and a decision only when there is no other. */
function leastNeeded(all: SessionMessage[]): SessionMessage {
  const open = new Set(all.filter(({ kind, resolved }) => kind === 'todo' && !resolved).map(({ id }) => id));
  const spare = all.filter(
    (message) => !open.has(message.id) && !open.has(message.replyTo ?? '') && !awaitsAck(message),
  );
  const oldest = spare.findLast(({ kind }) => kind !== 'decision') ?? spare.at(-1);
  if (oldest) return oldest;
  const cause = `The session holds ${MAX_MESSAGES} messages that are still open.`;
  throw new DomainError('too_large', cause, 'Complete or acknowledge some first.');
}

async function settle(
  manager: EntityManager,
  { id, delivery }: SessionMessage,
  resolution: string | null,
): Promise<void> {
  await manager.update(SessionMessage, { id }, { resolved: true, resolution, delivery: delivery && 'acknowledged' });
}

function digestOf(value: unknown): string {
  return createHash('sha256').update(JSON.stringify(value)).digest('base64url').slice(0, 16);
}
