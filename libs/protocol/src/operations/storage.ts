import { z } from 'zod';
import { OpaqueId } from '../ids.js';
import { defineEvent, defineOperation } from '../operation.js';

export const MAX_HELD_SESSIONS = 1000;
export const MAX_STORAGE_ROWS = 200;

const Amount = z.object({ name: z.string().max(300), bytes: z.number() });

/** What uses a runner's disk. Each list has the largest, or the latest, first. */
export const RunnerStorage = z.object({
  bytes: z.number(),
  free_bytes: z.number(),
  /** Measuring took too long, so the sizes are too low. */
  is_partial: z.boolean(),
  parts: z.array(Amount).max(MAX_STORAGE_ROWS),
  projects: z.array(Amount).max(MAX_STORAGE_ROWS),
  /** What is about to be deleted, and what needs a person. */
  warnings: z.array(z.string().max(1000)).max(MAX_STORAGE_ROWS),
  deleted: z.array(z.string().max(1000)).max(MAX_STORAGE_ROWS),
});
export type RunnerStorage = z.infer<typeof RunnerStorage>;

export const measureStorage = defineOperation({
  name: 'storage.measure',
  scope: 'runner',
  effect: 'read',
  input: z.object({}),
  output: RunnerStorage,
});

/** What a model should know has gone from the project's sandbox, or is about to. */
export const readStorageNote = defineOperation({
  name: 'storage.readNote',
  scope: 'project',
  effect: 'read',
  input: z.object({}),
  output: z.object({ note: z.string().max(1000).optional() }),
});

/** The sessions for which a runner keeps a snapshot or an undo log as if they were open. */
export const sessionsHeld = defineEvent({
  name: 'storage.sessionsHeld',
  payload: z.object({
    localId: z.string().max(200),
    root: z.string().max(4096),
    sessions: z.array(z.object({ id: OpaqueId, idleMs: z.number() })).max(MAX_HELD_SESSIONS),
  }),
});

/** The runner has removed a worktree unasked. */
export const projectsChanged = defineEvent({ name: 'storage.projectsChanged', payload: z.object({}) });
