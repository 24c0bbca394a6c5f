import { z } from 'zod';
import { rare } from '../declaration/arguments.js';
import type { ToolSpec } from '../declaration/tool.js';

const Selector = z.string().min(1).max(300);
const ContextKeys = z.array(z.string().max(64)).max(8);
const MessageId = z.string().max(40);

const Wrapper = z.strictObject({
  record: Selector.optional(),
  context: ContextKeys.optional(),
  ack: z.array(MessageId).max(50).optional(),
  resolve: z.strictObject({ message_id: MessageId, resolution: z.string().min(1).max(8000) }).optional(),
});

/** The arguments that the invoker handles for every tool to which they apply. */
const CommonArguments = z.object({
  project: Selector.optional(),
  session_id: Selector.optional(),
  idempotency_key: z.string().min(1).max(128).optional(),
  _wc: rare(Wrapper.optional()),
  recording_session_id: Selector.optional(),
  context_request: ContextKeys.optional(),
  assertion_name: rare(z.string().min(1).max(120).optional()),
  expected_failure: rare(z.boolean().optional()),
  expected_failure_kind: rare(z.string().max(64).optional()),
});
export type CommonArguments = z.infer<typeof CommonArguments>;

/** Older spellings of `_wc`'s keys: accepted, and described nowhere. */
export const FLAT_WRAPPER_KEYS = ['recording_session_id', 'context_request'];

/** A tool that declares one of these names itself keeps it. */
export function commonArgumentsOf({ target, effect, input }: ToolSpec): z.ZodObject {
  const left = new Set(Object.keys(input.shape));
  if (target === 'none') left.add('project').add('session_id');
  if (effect === 'read') left.add('idempotency_key');
  const shape = {
    ...CommonArguments.shape,
    ...(target === 'session' && { project: rare(Selector.optional()), session_id: Selector }),
  };
  return z.object(Object.fromEntries(Object.entries(shape).filter(([name]) => !left.has(name))));
}
