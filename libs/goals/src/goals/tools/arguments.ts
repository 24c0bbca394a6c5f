import { z } from 'zod';
import { Id, IdempotencyKey, words } from '../../arguments.js';

export const StepId = z.string().regex(/^[\w-]{1,32}$/, 'use 1 to 32 letters, digits, "-" or "_"');
export const Objective = words(8192);
export const Conditions = z.array(words(512)).max(8);

export const fencedShape = { goal_id: Id, expected_revision: z.int().min(1), idempotency_key: IdempotencyKey };
