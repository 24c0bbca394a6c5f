import { z } from 'zod';
import { defineOperation } from '../operation.js';

export const WorkspaceSummary = z.object({
  /** `blocked`: conflicts, or an unfinished merge or the like. `unavailable`: Git cannot tell, and `reason` says why. */
  status: z.enum(['clean', 'dirty', 'blocked', 'unavailable']),
  isRepository: z.boolean(),
  reason: z.string().optional(),
  /** Absent when HEAD is detached. */
  branch: z.string().optional(),
  /** The full commit id. Absent before the first commit. */
  head: z.string().optional(),
  upstream: z.string().optional(),
  ahead: z.int().optional(),
  behind: z.int().optional(),
  unfinished: z.enum(['merge', 'rebase', 'cherry-pick', 'revert']).optional(),
  /** A file may be both staged and unstaged. `hidden` counts the dirty secret files, which are in no other count. */
  counts: z.object({ staged: z.int(), unstaged: z.int(), untracked: z.int(), conflicted: z.int(), hidden: z.int() }),
  /** Conflicts first and untracked files last. `code` is the two columns of `git status --short`. */
  paths: z.array(z.object({ path: z.string(), code: z.string(), from: z.string().optional() })),
  totalPaths: z.int(),
});
export type WorkspaceSummary = z.infer<typeof WorkspaceSummary>;

/** Answers in every state that a folder can be in: what Git cannot do is `unavailable`, not a failure. */
export const workspaceSummary = defineOperation({
  name: 'git.summary',
  scope: 'project',
  effect: 'read',
  input: z.object({ maxPaths: z.int().min(0).max(2000).default(20) }),
  output: WorkspaceSummary,
});

export const HygieneFinding = z.object({
  kind: z.enum(['secret_like_path', 'large_untracked_file', 'temporary_file', 'cache_path']),
  path: z.string(),
  state: z.enum(['staged', 'untracked', 'tracked']),
  bytes: z.int().optional(),
});
export type HygieneFinding = z.infer<typeof HygieneFinding>;

export const Hygiene = z.object({
  /** Why nothing was looked at: the folder is no repository, or Git refuses it. */
  unavailable: z.string().optional(),
  isRepository: z.boolean(),
  /** Gravest first. */
  findings: z.array(HygieneFinding),
  total: z.int(),
  /** The first secret-like paths that the next commit could take: staged, or untracked and not ignored. */
  exposedSecrets: z.array(HygieneFinding),
  dirtyPaths: z.int(),
});
export type Hygiene = z.infer<typeof Hygiene>;

/** What should not be committed, judged by names and sizes alone. */
export const checkHygiene = defineOperation({
  name: 'git.hygiene',
  scope: 'project',
  effect: 'read',
  input: z.object({ maxFindings: z.int().min(0).max(200).default(50), includeTracked: z.boolean().default(false) }),
  output: Hygiene,
});
