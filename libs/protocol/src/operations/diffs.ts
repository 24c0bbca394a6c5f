import { z } from 'zod';
import { OpaqueId } from '../ids.js';
import { defineOperation } from '../operation.js';
import { Baseline, ChangeList, ChangedFile } from './snapshots.js';

/** A commit id, or any name that Git resolves to one. */
export const CommitName = z.string().regex(/^[^\0-\x20-][^\0\n]{0,199}$/, 'expected a commit id or a branch name');

export const Comparison = z.discriminatedUnion('kind', [
  /** HEAD against the working files, untracked ones included. */
  z.object({ kind: z.literal('workspace') }),
  /** HEAD against the index. */
  z.object({ kind: z.literal('staged') }),
  /** A session's baseline against the working files. */
  z.object({ kind: z.literal('session'), sessionId: OpaqueId }),
  z.object({ kind: z.literal('range'), base: CommitName, head: CommitName }),
]);
export type Comparison = z.infer<typeof Comparison>;

/** A place in a comparison. It holds only while the comparison's content is the one that `snapshot` names. */
export const DiffCursor = z.object({ snapshot: z.string(), file: z.int().min(0), offset: z.int().min(0) });
export type DiffCursor = z.infer<typeof DiffCursor>;

export const DiffRequest = z.object({
  paths: z.array(z.string()).max(100).default([]),
  /** Without it, the pages hold only the list of files. */
  withText: z.boolean(),
  /** For the list and the text together. */
  maxBytes: z.int().min(1).max(4_194_304),
  maxFiles: z.int().min(0).max(10_000),
  maxHunks: z.int().min(1).optional(),
  maxHunkLines: z.int().min(1).optional(),
  from: DiffCursor.optional(),
});
export type DiffRequest = z.infer<typeof DiffRequest>;

/** The part `from`..`to` of a file's diff that shows a session's whole change to `paths`. */
export const ReviewedPart = z.object({
  paths: z.array(z.string()),
  /** As `sessionChanges` gives it for that file. */
  version: z.string().optional(),
  diffId: z.string(),
  from: z.int(),
  to: z.int(),
  isLast: z.boolean(),
});
export type ReviewedPart = z.infer<typeof ReviewedPart>;

export const DiffResult = ChangeList.extend({
  sections: z.array(z.object({ path: z.string(), from: z.string().optional(), text: z.string() })),
  hunks: z.int(),
  next: DiffCursor.optional(),
  /** Changed secret files, which are in no list or total. */
  hidden: z.int(),
  /** What the reader must know to trust the rest. */
  caveat: z.string().optional(),
  /** Given with a session's comparison. */
  baseline: Baseline.optional(),
  /** The source that the working files' side was read from, if it held still. */
  fingerprint: z.string().optional(),
  reviewed: z.array(ReviewedPart),
});
export type DiffResult = z.infer<typeof DiffResult>;

export const readDiff = defineOperation({
  name: 'git.diff',
  scope: 'project',
  effect: 'read',
  input: DiffRequest.extend({
    comparison: Comparison,
    /** The session whose changes `reviewed` speaks of. */
    reviewFor: OpaqueId.optional(),
    /** A long diff of a generated file is only summed up: always, or unless `paths` names that file. */
    foldsGenerated: z.enum(['all', 'unnamed']).optional(),
  }),
  output: DiffResult,
});

export const FileClass = z.enum(['production', 'test', 'docs', 'ci', 'generated', 'other']);
export type FileClass = z.infer<typeof FileClass>;

/** What a range changed, judged by names alone. All but `files` is of the whole range. */
export const ChangeOutline = z.object({
  stats: z.object({ files_changed: z.int(), insertions: z.int(), deletions: z.int(), binary_files: z.int() }),
  file_classes: z.object({ counts_observed: z.partialRecord(FileClass, z.int()) }),
  coverage: z.object({ production_changed: z.boolean(), tests_changed: z.boolean(), docs_changed: z.boolean() }),
  /** The folders with the most changed files. */
  subsystems: z.array(z.object({ name: z.string(), path_count_observed: z.int() })),
  /** Where a reviewer may want to look, each with its first files. */
  signals: z.array(z.object({ name: z.string(), paths: z.array(z.string()) })),
  /** `symbols` are the first lines of the top-level definitions in which a file of code changed. */
  files: z.array(ChangedFile.extend({ classes: z.array(FileClass), symbols: z.array(z.string()).optional() })),
});
export type ChangeOutline = z.infer<typeof ChangeOutline>;

/** What `head` has changed since it parted from `base`. The answer's commits are full ids. */
export const outlineRange = defineOperation({
  name: 'git.outlineRange',
  scope: 'project',
  effect: 'read',
  input: z.object({ base: CommitName, head: CommitName }),
  output: z.object({
    base: z.string(),
    head: z.string(),
    mergeBase: z.string(),
    commits: z.int(),
    hidden: z.int(),
    outline: ChangeOutline,
  }),
});
