import { z } from 'zod';
import { OpaqueId } from '../ids.js';
import { defineOperation } from '../operation.js';

/** What to do with a file that someone has changed since. Without it, such a file stops the whole undo. */
export const OnConflict = z.enum(['skip', 'overwrite']);
export type OnConflict = z.infer<typeof OnConflict>;

export const Undone = z.object({
  reverted: z.array(z.object({ path: z.string(), action: z.enum(['restored', 'merged', 'removed']) })),
  notUndone: z.array(z.object({ path: z.string(), reason: z.string() })),
  /** What changed during a command, perhaps by someone else's hand, and was left because it was not named. */
  uncertainLeft: z.array(z.string()).default([]),
  /** The same, named and undone. */
  uncertainUndone: z.array(z.string()).default([]),
  /** `paths`, as Git would name them. */
  scope: z.array(z.string()).optional(),
  warnings: z.array(z.string()),
});
export type Undone = z.infer<typeof Undone>;

export const undoEdits = defineOperation({
  name: 'edits.undo',
  scope: 'project',
  effect: 'once',
  input: z.object({ sessionId: OpaqueId, paths: z.array(z.string()).optional(), onConflict: OnConflict.optional() }),
  output: Undone,
});

/** Takes back the latest undo that changed these paths. */
export const redoEdits = defineOperation({ ...undoEdits, name: 'edits.redo' });

/** No session's id has this form, so a job's cannot stand for another session's log. */
export const JOB_ID_FORM = /^wc_job_[\w-]{1,56}$/;

/** For one command alone. It has a name of its own, or an older runner would take it for all of the session. */
export const undoJob = defineOperation({
  ...undoEdits,
  name: 'edits.undo_job',
  input: undoEdits.input.extend({ jobId: z.string().regex(JOB_ID_FORM), redo: z.boolean().optional() }),
});

/** Starts keeping what commands could destroy, and says what of the project that leaves out. */
export const prepareUndo = defineOperation({
  name: 'undo.prepare',
  scope: 'project',
  effect: 'read',
  input: z.object({}),
  output: z.object({ notKept: z.string().max(1000).optional() }),
});

/** The session that can take a job back. Past `graceMs` it is uncertain whether a change was the job's. */
export const JobOwner = z.object({
  sessionId: OpaqueId.optional(),
  graceMs: z.number().min(0),
  /** The same for one person's jobs, so that people take turns in the queue. */
  person: z.string().optional(),
  /** Nobody waits for its end. */
  isBackground: z.boolean().optional(),
  /** Its changes can be undone outside a session too, even if they destroyed nothing. */
  keepsUndo: z.boolean().optional(),
});
export type JobOwner = z.infer<typeof JobOwner>;
