import { ShellName } from '@farhand/protocol';
import { ProjectPath, boundedText, clamped, rare } from '@farhand/tooling';
import { z } from 'zod';
import { CommandResult } from '../command-results.js';
import { PURPOSES } from '../job.entity.js';

const MAX_ARGS_BYTES = 16_000;

/** The system ends an argument at a NUL. */
export function commandText(maxBytes: number): z.ZodString {
  return boundedText(maxBytes).refine((text) => !text.includes('\0'), 'must not hold a NUL character');
}

export const RUN_TOOL = {
  category: 'commands',
  scopes: ['job:run'],
  effect: 'command',
  target: 'project',
  resumable: true,
  output: CommandResult,
} as const;

export const Cwd = ProjectPath.optional();
export const Purpose = z.enum(PURPOSES).optional();
export const Stdin = boundedText(512 * 1024).optional();
export const Tty = z.boolean().optional();
export const ShellLine = commandText(64 * 1024).min(1);
export const Shell = rare(ShellName.optional());

export const Args = z
  .array(commandText(8192))
  .max(256)
  .refine((args) => Buffer.byteLength(args.join('')) <= MAX_ARGS_BYTES, `at most ${MAX_ARGS_BYTES} bytes in all`)
  .optional();

export function timeoutUpTo(maxSecs: number): z.ZodOptional<z.ZodType<number, number>> {
  return clamped(1, maxSecs).optional();
}
