import { z } from 'zod';
import type { Guards } from '../sessions.js';

export const guardArguments = {
  mode: z.enum(['normal', 'read_only']).default('normal').describe('read_only denies both write and command tools.'),
  deny_write_tools: z.boolean().default(false),
  deny_shell_tools: z.boolean().default(false),
};

export function guardsFrom({
  mode,
  deny_write_tools,
  deny_shell_tools,
}: z.output<z.ZodObject<typeof guardArguments>>): Guards {
  return { denyWrite: deny_write_tools || mode === 'read_only', denyShell: deny_shell_tools || mode === 'read_only' };
}

export const ShownGuards = z.object({ deny_write_tools: z.boolean(), deny_shell_tools: z.boolean() }).optional();

export function showGuards({ denyWrite, denyShell }: Guards): z.input<typeof ShownGuards> {
  return denyWrite || denyShell ? { deny_write_tools: denyWrite, deny_shell_tools: denyShell } : undefined;
}
