import { fairShare } from '@farhand/protocol';
import { type Input, type Output, Tool, type ToolCall, defineTool } from '@farhand/tooling';
import { z } from 'zod';
import { MessageView, viewMessage } from '../message-view.js';
import { Messages } from '../messages.js';
import { MessageId, sessionOf } from './arguments.js';

const spec = defineTool({
  name: 'get_session_assignment',
  description:
    'Read an open todo of session_id with its replies, and the fence that completing it takes. It locks nothing.',
  category: 'sessions',
  listing: 'extended',
  scopes: ['runtime:read'],
  effect: 'read',
  target: 'optional',
  input: z.strictObject({ message_id: MessageId }),
  output: z.object({ assignment_fence: z.string(), todo: MessageView, replies: z.array(MessageView) }),
});

@Tool(spec)
export class GetSessionAssignment {
  constructor(private readonly messages: Messages) {}

  async run({ message_id }: Input<typeof spec>, call: ToolCall): Promise<Output<typeof spec>> {
    const { todo, replies, fence } = await this.messages.assignment(sessionOf(call).id, message_id);
    const length = fairShare(
      replies.map(({ text }) => text.length),
      call.maxResultBytes / 2,
    );
    return {
      assignment_fence: fence,
      todo: viewMessage(todo),
      replies: replies.map((reply) => viewMessage(reply, length)),
    };
  }
}
