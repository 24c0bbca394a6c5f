import { clip, unlessEmpty } from '@farhand/protocol';
import { z } from 'zod';
import { MESSAGE_KINDS, PRIORITIES, type SessionMessage } from './session-message.entity.js';

export const MessageView = z.object({
  message_id: z.string(),
  kind: z.enum(MESSAGE_KINDS),
  status: z.enum(['open', 'resolved']),
  author: z.string(),
  /** A person wrote it in the console. */
  by_person: z.literal(true).optional(),
  author_session_id: z.string().optional(),
  priority: z.enum(PRIORITIES).optional(),
  tags: z.array(z.string()).optional(),
  reply_to: z.string().optional(),
  requires_ack: z.literal(true).optional(),
  resolution: z.string().optional(),
  message: z.string(),
});
export type MessageView = z.infer<typeof MessageView>;

export function viewMessage(message: SessionMessage, length = Infinity): MessageView {
  const { id, kind, resolved, author, byPerson, authorSessionId, priority, tags, replyTo, resolution, text } = message;
  return {
    message_id: id,
    kind,
    status: resolved ? 'resolved' : 'open',
    author,
    by_person: byPerson || undefined,
    author_session_id: authorSessionId ?? undefined,
    priority: priority === 'normal' ? undefined : priority,
    tags: unlessEmpty(tags),
    reply_to: replyTo ?? undefined,
    requires_ack: awaitsAck(message) || undefined,
    resolution: resolution === null ? undefined : clip(resolution, length),
    message: clip(text, length),
  };
}

export function awaitsAck({ delivery }: SessionMessage): boolean {
  return delivery === 'due' || delivery === 'shown';
}
