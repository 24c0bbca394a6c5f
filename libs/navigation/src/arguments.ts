import { type ProjectCall, ProjectPath, clamped, rare } from '@farhand/tooling';
import { z } from 'zod';

/** Left for the runner's answer to travel back. */
const ANSWER_MS = 250;

export const positionShape = {
  path: ProjectPath,
  line: z.int().min(1),
  column: z.int().min(1).describe('From 1, in Unicode characters; anywhere in the name'),
};

export function pagingShape(
  usual: number,
  most: number,
): Record<'limit' | 'offset', z.ZodDefault<z.ZodType<number, number>>> {
  return { limit: clamped(1, most).default(usual), offset: rare(z.int().min(0).default(0)) };
}

export function positionSubject({ path, line, column }: { path: string; line: number; column: number }): string {
  return `${path}:${line}:${column}`;
}

/** How long the runner may wait for a language server. */
export function waitMsOf({ waitUntil }: ProjectCall): number {
  return Math.max(ANSWER_MS, Math.floor(waitUntil - Date.now() - ANSWER_MS));
}
