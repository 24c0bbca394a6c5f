import { VERSION } from '@farhand/protocol';
import type { Runner } from '@farhand/runners';
import { z } from 'zod';

export const RunnerStatus = z.object({
  client_id: z.string(),
  status: z.enum(['online', 'offline']),
  commands: z.enum(['unconfined', 'sandboxed', 'sandboxed_no_network']),
  free_form_commands: z.literal(false).optional(),
  last_seen: z.string().optional(),
  version: z.string().optional(),
  platform: z.string().optional(),
  display_name: z.string().optional(),
});

export function describeRunner(
  { clientId, facts, lastSeenAt }: Runner,
  online: boolean,
  compact: boolean,
): z.input<typeof RunnerStatus> {
  return {
    client_id: clientId,
    status: online ? 'online' : 'offline',
    commands: facts.sandboxed ? (facts.network ? 'sandboxed' : 'sandboxed_no_network') : 'unconfined',
    free_form_commands: facts.freeFormCommands ? undefined : false,
    last_seen: online ? undefined : new Date(lastSeenAt).toISOString(),
    version: compact && facts.version === VERSION ? undefined : facts.version,
    ...(!compact && { platform: facts.platform, display_name: facts.displayName }),
  };
}
