import { DomainError, clip, sha256Url } from '@farhand/protocol';
import { awaitsAck } from './message-view.js';
import type { MessageKind, Priority, SessionMessage } from './session-message.entity.js';

// What follows from a session's messages, given all of them, newest first.

export const MAX_MESSAGES = 200;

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

export function messageIn(all: SessionMessage[], id: string): SessionMessage {
  const message = all.find((candidate) => candidate.id === id);
  if (message) return message;
  const cause = `The session has no message ${clip(id, 40)}.`;
  throw new DomainError('session_message_not_found', cause, 'list_session_messages shows them.');
}

export function assignmentIn(all: SessionMessage[], todoId: string): Assignment {
  const todo = messageIn(all, todoId);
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

export function replayOf(all: SessionMessage[], draft: Draft): Posted | undefined {
  const earlier = all.find(({ key }) => key === draft.key);
  if (earlier && earlier.digest !== digestOf(draft))
    throw new DomainError('idempotency_conflict', 'That key was used for a different message.', 'Use a new key.');
  return earlier && { id: earlier.id, replayed: true };
}

/** The oldest that nobody waits on, and a decision only when there is no other. */
export function leastNeeded(all: SessionMessage[]): SessionMessage {
  const open = new Set(all.filter(({ kind, resolved }) => kind === 'todo' && !resolved).map(({ id }) => id));
  const spare = all.filter(
    (message) => !open.has(message.id) && !open.has(message.replyTo ?? '') && !awaitsAck(message),
  );
  const oldest = spare.findLast(({ kind }) => kind !== 'decision') ?? spare.at(-1);
  if (oldest) return oldest;
  const cause = `The session holds ${MAX_MESSAGES} messages that are still open.`;
  throw new DomainError('too_large', cause, 'Complete or acknowledge some first.');
}

export function digestOf(value: unknown): string {
  return sha256Url(JSON.stringify(value), 16);
}
