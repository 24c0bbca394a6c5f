import { boundedText, clamped } from '@farhand/tooling';
import { z } from 'zod';

const COMMON = { category: 'goals', listing: 'extended', target: 'none' } as const;
export const READS = { ...COMMON, scopes: ['communication:read'], effect: 'read' } as const;
export const WRITES = { ...COMMON, scopes: ['communication:read', 'communication:manage'], effect: 'record' } as const;

export const words = (maxBytes: number): z.ZodString => boundedText(maxBytes).regex(/\S/, 'is blank');

export const Id = z.string().min(1).max(64);
export const IdempotencyKey = z.string().min(1).max(128);
export const Title = z.string().trim().min(1).max(200);
export const Instruction = words(8192);

export const pageShape = { offset: z.int().min(0).default(0), limit: clamped(1, 100).default(50) };
export const pagedShape = { count: z.int(), next_offset: z.int().optional() };

export function paged(offset: number, shown: unknown[], count: number): { count: number; next_offset?: number } {
  return { count, next_offset: offset + shown.length < count ? offset + shown.length : undefined };
}
