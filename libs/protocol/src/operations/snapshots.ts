import { z } from 'zod';
import { OpaqueId } from '../ids.js';
import { defineOperation } from '../operation.js';

/** The source as it was when a session began. */
export const Baseline = z.object({
  /** `inexact`: it may hold some of the session's own work. `missing`: there is none. `reason` says why. */
  state: z.enum(['exact', 'inexact', 'missing']),
  reason: z.string().optional(),
  /** Its fingerprint, unless it is missing. */
  tree: z.string().optional(),
  /** The commit that was checked out. */
  head: z.string().optional(),
  branch: z.string().optional(),
  /** What earlier sessions had left unaccepted: the first of those files, and how many there are. */
  unaccepted: z.object({ paths: z.array(z.string()), count: z.int() }).optional(),
});
export type Baseline = z.infer<typeof Baseline>;

export const ChangedFile = z.object({
  path: z.string(),
  status: z.enum(['added', 'modified', 'deleted', 'renamed']),
  /** The path before a rename. */
  from: z.string().optional(),
  /** Lines. Both are 0 for a binary file. */
  additions: z.int(),
  deletions: z.int(),
  binary: z.literal(true).optional(),
});
export type ChangedFile = z.infer<typeof ChangedFile>;

/** The first changed files, with totals over all of them. */
export const ChangeList = z.object({
  files: z.array(ChangedFile),
  total: z.int(),
  additions: z.int(),
  deletions: z.int(),
});
export type ChangeList = z.infer<typeof ChangeList>;

export function totalsOf(files: ChangedFile[]): Omit<ChangeList, 'files'> {
  return {
    total: files.length,
    additions: files.reduce((sum, { additions }) => sum + additions, 0),
    deletions: files.reduce((sum, { deletions }) => sum + deletions, 0),
  };
}

/** Answers once the snapshot is taken, or after a wait, and then edits wait for it. A session that has a baseline keeps it. */
export const openBaseline = defineOperation({
  name: 'snapshots.openBaseline',
  scope: 'project',
  effect: 'repeatable',
  input: z.object({ sessionId: OpaqueId }),
  output: z.object({}),
});

/** It does not wait for one that is still being taken. */
export const readUnaccepted = defineOperation({
  name: 'snapshots.readUnaccepted',
  scope: 'project',
  effect: 'read',
  input: z.object({ sessionId: OpaqueId }),
  output: Baseline.pick({ unaccepted: true }),
});

export const releaseBaseline = defineOperation({
  name: 'snapshots.releaseBaseline',
  scope: 'project',
  effect: 'repeatable',
  input: z.object({ sessionId: OpaqueId }),
  output: z.object({}),
});

export const SessionChanges = ChangeList.extend({
  /** `version` names the file as it is now, and is the same for the same content. */
  files: z.array(ChangedFile.extend({ version: z.string().optional() })),
  fingerprint: z.string(),
  baseline: Baseline,
});
export type SessionChanges = z.infer<typeof SessionChanges>;

/** What anyone has changed since a session began. With a missing baseline the list is empty, and proves nothing. */
export const sessionChanges = defineOperation({
  name: 'snapshots.sessionChanges',
  scope: 'project',
  effect: 'read',
  input: z.object({ sessionId: OpaqueId, maxFiles: z.int().min(0).max(50_000).default(50_000) }),
  output: SessionChanges,
});

/** The source files whose paths hold every word of the query, in any letter case. */
export const findFiles = defineOperation({
  name: 'snapshots.findFiles',
  scope: 'project',
  effect: 'read',
  input: z.object({ query: z.string().max(200), offset: z.int().min(0), limit: z.int().min(1).max(500) }),
  output: z.object({ paths: z.array(z.string()), total: z.int() }),
});
