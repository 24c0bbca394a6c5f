import { type Input, type Output, Tool, type ToolCall, defineTool } from '@farhand/tooling';
import { z } from 'zod';
import { Messages } from '../messages.js';
import { MESSAGE_KINDS } from '../session-message.entity.js';
import { Key, MessageId, MessageText, labelShape, sessionOf } from './arguments.js';

const spec = defineTool({
  name: 'post_session_message',
  description:
    "Leave a message in session_id. Decisions, progress and open todos go into its handoff. With requires_ack it comes with the session's results until acknowledged.",
  category: 'sessions',
  listing: 'extended',
  scopes: ['session:collaborate'],
  effect: 'record',
  target: 'optional',
  input: z.strictObject({
    kind: z.enum(MESSAGE_KINDS),
    message: MessageText,
    ...labelShape,
    reply_to: MessageId.optional(),
    requires_ack: z.boolean().default(false),
    delivery_key: Key.optional().describe('A repeat under it posts nothing.'),
  }),
  output: z.object({ message_id: z.string(), replayed: z.literal(true).optional() }),
  subject: ({ kind }) => kind,
});

@Tool(spec)
export class PostSessionMessage {
  constructor(private readonly messages: Messages) {}

  async run(input: Input<typeof spec>, call: ToolCall): Promise<Output<typeof spec>> {
    const {
      kind,
      message: text,
      tags,
      priority,
      reply_to: replyTo,
      requires_ack: requiresAck,
      delivery_key: key,
    } = input;
    const draft = { kind, text, tags, priority, replyTo, requiresAck, key };
    const { id, replayed } = await this.messages.post(sessionOf(call).id, call, draft);
    return { message_id: id, replayed };
  }
}
