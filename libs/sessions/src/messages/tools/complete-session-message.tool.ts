import { type Input, type Output, Tool, type ToolCall, defineTool } from '@farhand/tooling';
import { z } from 'zod';
import { Messages } from '../messages.js';
import { Key, MessageId, MessageText, labelShape, sessionOf } from './arguments.js';

const spec = defineTool({
  name: 'complete_session_message',
  description: 'Answer a todo of session_id and resolve it, in one step. get_session_assignment gives the fence.',
  category: 'sessions',
  listing: 'extended',
  scopes: ['session:collaborate'],
  effect: 'record',
  target: 'optional',
  input: z.strictObject({
    message_id: MessageId,
    answer: MessageText,
    completion_key: Key.describe('A repeat under it adds nothing.'),
    expected_assignment_fence: z.string().max(64),
    ...labelShape,
  }),
  output: z.object({ answer_message_id: z.string(), replayed: z.boolean() }),
  subject: ({ message_id }) => message_id,
});

@Tool(spec)
export class CompleteSessionMessage {
  constructor(private readonly messages: Messages) {}

  async run(input: Input<typeof spec>, call: ToolCall): Promise<Output<typeof spec>> {
    const { message_id: replyTo, answer: text, completion_key: key, tags, priority } = input;
    const answer = { kind: 'answer', text, tags, priority, replyTo, key } as const;
    const { id, replayed = false } = await this.messages.complete(
      sessionOf(call).id,
      call,
      answer,
      input.expected_assignment_fence,
    );
    return { answer_message_id: id, replayed };
  }
}
