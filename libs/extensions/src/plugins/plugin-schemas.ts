import { FollowUp, PluginTrial, jsonBytes } from '@farhand/protocol';
import { rare } from '@farhand/tooling';
import { z } from 'zod';
import { BindingText, CallIdText } from './handles.js';

const MAX_ARGUMENT_BYTES = 64 * 1024;

const Fields = z.strictObject({
  action: z.enum(['list', 'describe', 'call', 'result', 'check', 'reload']),
  runner: z.string().min(1).max(64).optional().describe("A client_id. Default: the project's, or your only one."),
  plugin: z.string().min(1).max(64).optional(),
  tool: z.string().min(1).max(128).optional(),
  binding: BindingText.optional(),
  arguments: z
    .record(z.string(), z.unknown())
    .refine((args) => jsonBytes(args) <= MAX_ARGUMENT_BYTES, `at most ${MAX_ARGUMENT_BYTES} bytes as JSON`)
    .optional(),
  call_id: rare(CallIdText.optional().describe('For result, as a continuation gives it.')),
  offset: rare(z.int().min(0).optional()),
});
export type PluginRequest = z.infer<typeof Fields>;
export type PluginAction = PluginRequest['action'];

type Field = Exclude<keyof PluginRequest, 'action'>;

const TAKES: Record<PluginAction, { required: Field[]; optional: Field[] }> = {
  list: { required: [], optional: ['runner', 'plugin', 'offset'] },
  describe: { required: ['plugin', 'tool'], optional: ['runner'] },
  call: { required: ['binding'], optional: ['arguments'] },
  result: { required: ['call_id'], optional: ['offset'] },
  check: { required: ['plugin'], optional: ['runner'] },
  reload: { required: [], optional: ['runner'] },
};

// Hosts want a flat schema, so what each action takes is checked here and not by a union.
export const PluginRequest = Fields.superRefine(({ action, ...given }, context) => {
  const { required, optional } = TAKES[action];
  const taken: string[] = [...required, ...optional];
  const fault = (field: string, message: string): void => context.addIssue({ code: 'custom', path: [field], message });
  for (const field of required) if (given[field] === undefined) fault(field, `required for ${action}`);
  for (const field of Object.keys(given))
    if (!taken.includes(field)) fault(field, `${action} takes only ${taken.join(', ')}`);
});

export const PluginResult = z
  .object({
    runner: z.string(),
    plugins: z.array(z.object({ runner: z.string().optional(), ...PluginTrial.shape })),
    unavailable: z.array(z.object({ runner: z.string(), reason: z.string() })),
    ...PluginTrial.shape,
    ready: z.boolean(),
    tools: z.array(z.object({ name: z.string(), description: z.string() })),

    binding: z.string(),
    description: z.string(),
    input_schema: z.unknown(),
    output_schema: z.unknown(),

    execution_state: z.literal('pending'),
    truncated: z.literal(true),
    structured_content: z.unknown(),
    text: z.string(),
    continuation: FollowUp,
  })
  .partial();
export type PluginResult = z.input<typeof PluginResult>;
