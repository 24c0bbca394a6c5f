import { z } from 'zod';
import { OpaqueId } from '../ids.js';
import { defineOperation } from '../operation.js';
import { JobId } from './jobs.js';
import { JobOwner } from './undo.js';
import { CheckId, MAX_CHECK_SECS, Selection, StartedCheck, TestCounts } from './validation.js';

export const Fingerprint = z.string().regex(/^[0-9a-f]{40,64}$/);

/** The first of a list, and its length. */
export const Names = z.object({ names: z.array(z.string()), count: z.int().min(0) });
export type Names = z.infer<typeof Names>;

/** `not_compared`: it passed, and a run on other source must still show that its tests are as strong as they were. */
export const CheckStanding = z.enum([
  'passed',
  'failed',
  'unproven',
  'zero_tests',
  'unavailable',
  'not_run',
  'not_compared',
]);
export type CheckStanding = z.infer<typeof CheckStanding>;

/** A needed check. One whose failures are all old has `passed`. */
export const JudgedCheck = z.object({
  check: CheckId,
  standing: CheckStanding,
  /** Of its run on this source. */
  jobId: z.string().optional(),
  /** Another run would settle more. */
  isDue: z.boolean(),
  newFailures: Names.optional(),
  failingBefore: Names.optional(),
  note: z.string().optional(),
});
export type JudgedCheck = z.infer<typeof JudgedCheck>;

/** A change that only a person can clear. `key` is another once the change is. */
export const Departure = z.object({
  kind: z.enum(['tests', 'check']),
  /** The check whose tests changed, or the script, file or setting that defines one. */
  subject: z.string(),
  tests: Names.optional(),
  paths: z.array(z.string()),
  key: z.string(),
});
export type Departure = z.infer<typeof Departure>;

/** A failure that no later pass has resolved. `step` is a check's place in its job. A validation command has no `check`. */
export const OtherFailure = z.object({
  jobId: JobId,
  step: z.int().min(0),
  source: z.string().optional(),
  /** The sources on which the same thing has passed in this session. */
  passedOn: z.array(z.string()),
  check: CheckId.optional(),
  selection: Selection.optional(),
});
export type OtherFailure = z.infer<typeof OtherFailure>;

/**
 * `resolved`: it passes now, is gone, or a needed check speaks for it. `old`: it does not pass on the opening source
 * either. `unknown`: it cannot be run again.
 */
export const OtherStanding = z.enum(['blocks', 'resolved', 'old', 'due', 'unknown']);
export type OtherStanding = z.infer<typeof OtherStanding>;

export const Judgement = z.object({
  /** The source is what it was when the session opened. */
  isUnchanged: z.boolean(),
  needed: z.array(JudgedCheck),
  /** One for each failure that was asked about. */
  others: z.array(OtherStanding),
  departures: z.array(Departure),
  /** Changed files that no needed check covers. */
  uncovered: Names,
  /** Files that earlier sessions changed, and that nobody has accepted. */
  unaccepted: Names.optional(),
  /** What a reviewer should know, and that decides nothing. */
  remarks: z.array(z.string()),
  /** A run would add to `remarks`. */
  hasMoreToTell: z.boolean(),
  /** Why the answer may be incomplete. */
  doubt: z.string().optional(),
});
export type Judgement = z.infer<typeof Judgement>;

export const NO_JUDGEMENT: Judgement = {
  ...{ isUnchanged: false, needed: [], others: [], departures: [], remarks: [], hasMoreToTell: false },
  uncovered: { names: [], count: 0 },
};

/** The snapshots of a commit's files and of its parent's, which the folder need never have held. */
export const Candidate = z.object({ base: Fingerprint, tree: Fingerprint, openedAt: z.number() });
export type Candidate = z.infer<typeof Candidate>;

/** What the server knows of a session's checks: which it has run, which failures stand, and which passed on this source. */
export const CheckHistory = z.object({
  sessionId: OpaqueId,
  ran: z.array(CheckId),
  failures: z.array(OtherFailure),
  passes: z.array(z.object({ check: CheckId, jobId: JobId, tests: TestCounts.optional() })),
  /** Judged in place of the folder and the opening source, and only ever on views. */
  candidate: Candidate.optional(),
});
export type CheckHistory = z.infer<typeof CheckHistory>;

/** Compares the runs that the runner has kept, up to this fingerprint. It runs nothing. */
export const judgeChecks = defineOperation({
  name: 'validation.judge',
  scope: 'project',
  effect: 'read',
  input: CheckHistory.extend({ fingerprint: Fingerprint }),
  output: Judgement,
});

/** Runs, as one job, all that `judgeChecks` finds due. With `retry`, that includes the checks that did not pass. */
export const startNeededChecks = defineOperation({
  name: 'validation.startNeeded',
  scope: 'project',
  effect: 'repeatable',
  input: z.object({
    jobId: JobId,
    owner: JobOwner,
    history: CheckHistory,
    retry: z.boolean(),
    timeoutSecs: z.int().min(1).max(MAX_CHECK_SECS).optional(),
  }),
  output: StartedCheck,
});

const Side = z.object({ line: z.int(), text: z.string() });

/** A file's changed stretches. A row with neither side marks a gap. */
export const SideBySide = z.object({
  path: z.string(),
  rows: z.array(z.object({ before: Side.optional(), after: Side.optional() })),
  /** Why rows are missing. */
  notice: z.string().optional(),
});
export type SideBySide = z.infer<typeof SideBySide>;

export const readSideBySide = defineOperation({
  name: 'validation.sideBySide',
  scope: 'project',
  effect: 'read',
  input: z.object({ sessionId: OpaqueId, fingerprint: Fingerprint, path: z.string().max(4096) }),
  output: SideBySide,
});

/** Which of the project's running jobs listen on a port. */
export const findServingJobs = defineOperation({
  name: 'jobs.serving',
  scope: 'project',
  effect: 'read',
  input: z.object({}),
  output: z.array(JobId),
});
