import { FollowUp, continuation, firstThatFit } from '@farhand/protocol';
import { type Input, type Output, Tool, type ToolCall, clamped, defineTool } from '@farhand/tooling';
import { z } from 'zod';
import { MessageView, viewMessage } from '../message-view.js';
import { Messages } from '../messages.js';
import { MESSAGE_KINDS } from '../session-message.entity.js';
import { MessageId, sessionOf } from './arguments.js';

const spec = defineTool({
  name: 'list_session_messages',
  description: "List session_id's messages that match every filter, newest first.",
  category: 'sessions',
  listing: 'extended',
  scopes: ['runtime:read'],
  effect: 'read',
  target: 'optional',
  input: z.strictObject({
    kind: z.enum(MESSAGE_KINDS).optional(),
    status: MessageView.shape.status.optional(),
    message_id: MessageId.optional(),
    reply_to: MessageId.optional(),
    offset: z.int().min(0).default(0),
    limit: clamped(1, 100).default(50),
  }),
  output: z.object({ messages: z.array(MessageView), continuation: FollowUp.optional() }),
});

@Tool(spec)
export class ListSessionMessages {
  constructor(private readonly messages: Messages) {}

  async run({ offset, limit, ...filters }: Input<typeof spec>, call: ToolCall): Promise<Output<typeof spec>> {
    const wanted = Object.entries(filters) as [keyof typeof filters, string][];
    const found = (await this.messages.of(sessionOf(call).id))
      .map((message) => viewMessage(message))
      .filter((view) => wanted.every(([field, value]) => view[field] === value));
    const page = found.slice(offset, offset + limit);
    const messages = firstThatFit(page, call.maxResultBytes - 500);
    const next = offset + messages.length;
    const more = { ...call.selector, ...filters, limit, offset: next };
    return { messages, continuation: next < found.length ? continuation(spec.name, more) : undefined };
  }
}
