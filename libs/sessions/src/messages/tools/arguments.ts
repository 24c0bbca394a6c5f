import { DomainError } from '@farhand/protocol';
import type { SessionHandle, ToolCall } from '@farhand/tooling';
import { z } from 'zod';
import { PRIORITIES } from '../session-message.entity.js';

export const MessageId = z.string().min(1).max(40);
export const MessageText = z.string().trim().min(1).max(8000);
export const Key = z.string().min(1).max(128);

export const labelShape = {
  tags: z.array(z.string().min(1).max(64)).max(16).optional(),
  priority: z.enum(PRIORITIES).optional(),
};

/** Messages work in a session with no project too, so these tools cannot have the target `session`. */
export function sessionOf({ session }: ToolCall): SessionHandle {
  if (session) return session;
  throw new DomainError('invalid_arguments', 'This tool needs session_id.', 'list_sessions finds one.');
}
