import { firstThatFit, unlessEmpty } from '@farhand/protocol';
import { type Input, type Output, Tool, type ToolCall, clamped, defineTool } from '@farhand/tooling';
import { z } from 'zod';
import { MAX_EVENTS } from '../ledger-writer.js';
import { Ledger } from '../ledger.js';
import { MessageView, viewMessage } from '../messages/message-view.js';
import { Messages } from '../messages/messages.js';
import { Sessions } from '../sessions.js';
import { ShownGuards, showGuards } from './guard-arguments.js';

const spec = defineTool({
  name: 'session_summary',
  aliases: ['read_session_summary'],
  description:
    "Read a session's ledger: its latest calls, oldest first, and how each ended. It works while the runner is offline.",
  category: 'sessions',
  listing: 'extended',
  scopes: ['runtime:read'],
  effect: 'read',
  target: 'none',
  input: z.strictObject({ session_id: z.string().max(300), limit: clamped(1, MAX_EVENTS).default(50) }),
  output: z.object({
    session_id: z.string(),
    lifecycle: z.enum(['active', 'closed']),
    title: z.string(),
    guards: ShownGuards,
    counts: z.object({ calls: z.int(), shown: z.int(), messages: z.int().optional() }),
    events: z.array(
      z.object({ number: z.int(), tool: z.string(), outcome: z.string(), subject: z.string().optional() }),
    ),
    messages: z.array(MessageView).optional(),
  }),
});

@Tool(spec)
export class SessionSummary {
  constructor(
    private readonly sessions: Sessions,
    private readonly ledger: Ledger,
    private readonly messages: Messages,
  ) {}

  async run(
    { session_id, limit }: Input<typeof spec>,
    { principal, maxResultBytes }: ToolCall,
  ): Promise<Output<typeof spec>> {
    const session = await this.sessions.resolve(principal, session_id);
    const events = await this.ledger.latest(session.id, limit);
    const messages = await this.messages.of(session.id);
    return {
      session_id: session.id,
      lifecycle: session.closed ? 'closed' : 'active',
      title: session.title,
      guards: showGuards(session),
      counts: { calls: events.at(-1)?.number ?? 0, shown: events.length, messages: messages.length || undefined },
      messages: unlessEmpty(
        firstThatFit(
          messages.slice(0, limit).map((message) => viewMessage(message, 300)),
          maxResultBytes / 3,
        ),
      ),
      events: events.map(({ number, tool, errorKind, subject }) => ({
        number,
        tool,
        outcome: errorKind ?? 'ok',
        subject: subject ?? undefined,
      })),
    };
  }
}
