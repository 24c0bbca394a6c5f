import { type ProjectCall, ProjectPath, clamped, rare } from '@farhand/tooling';
import { z } from 'zod';

/** Left for the runner's answer to travel back. */
const ANSWER_MS = 250;

export const Position = z
  .strictObject({
    path: ProjectPath,
    line: z.int().min(1),
    symbol: z.string().trim().min(1).max(200).optional().describe('The name on that line. Give this or column'),
    column: z.int().min(1).optional().describe('From 1, in Unicode characters; anywhere in the name'),
  })
  .refine(({ symbol, column }) => symbol !== undefined || column !== undefined, {
    path: ['symbol'],
    error: 'give the name on that line, or its column',
  });

export function pagingShape(
  usual: number,
  most: number,
): Record<'limit' | 'offset', z.ZodDefault<z.ZodType<number, number>>> {
  return { limit: clamped(1, most).default(usual), offset: rare(z.int().min(0).default(0)) };
}

export function positionSubject({ path, line, column, symbol }: z.infer<typeof Position>): string {
  return `${path}:${line}:${column ?? symbol}`;
}

/** How long the runner may wait for a language server. */
export function waitMsOf({ waitUntil }: ProjectCall): number {
  return Math.max(ANSWER_MS, Math.floor(waitUntil - Date.now() - ANSWER_MS));
}
