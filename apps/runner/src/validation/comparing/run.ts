import { CheckOutcome, TestCounts } from '@farhand/protocol';
import { z } from 'zod';

/** As the driver's `StepRecord`. The project's own code could have written one, so it is checked. */
export const RunResult = z.object({
  outcome: CheckOutcome,
  counts: TestCounts.optional(),
  problem: z.string().optional(),
  tests: z.array(
    z.object({
      name: z.string(),
      path: z.string().optional(),
      outcome: z.enum(['passed', 'failed', 'skipped']),
      signature: z.string().optional(),
    }),
  ),
  errors: z.array(
    z.object({
      path: z.string().optional(),
      line: z.int().optional(),
      code: z.string().optional(),
      message: z.string(),
      signature: z.string(),
    }),
  ),
  partial: z.boolean().optional(),
  isolated: z.boolean().optional(),
  doubt: z.string().optional(),
  unrun: z.record(z.string(), z.array(z.int())).optional(),
  unbuilt: z.array(z.string()).optional(),
  missing: z.array(z.string()).optional(),
});
export type RunResult = z.infer<typeof RunResult>;

/** What lay around the source during a run, as far as its session had a hand in it. */
export const Circumstances = z.object({
  /** When the installed dependencies last changed. */
  installedAt: z.number(),
  /** The session had changed dependencies that were there before it. */
  reinstalled: z.boolean(),
  /** Dependencies, build output or ignored data that were there before the session are gone. */
  thinned: z.boolean(),
  /** The first installed files that were changed by something other than an install. */
  edited: z.array(z.string()),
  /** The first ignored files that the session wrote, or has begun to load. */
  suspects: z.array(z.string()),
  /** A tool may have answered from what it built earlier. */
  mayBeStale: z.boolean(),
  /** The session had a server up. */
  serving: z.boolean(),
});
export type Circumstances = z.infer<typeof Circumstances>;

/** `bare`: on a view that also lacks the ignored files which the session wrote, and in which the builds ran first. */
export const Place = z.enum(['folder', 'view', 'bare']);
export type Place = z.infer<typeof Place>;

/** One run of one check or command on one version of the source. */
export const Run = RunResult.extend({
  jobId: z.string(),
  sessionId: z.string(),
  at: z.number(),
  place: Place,
  /** It was made on the present source only to try the view. */
  isControl: z.boolean().optional(),
  /** Stands for the list of the files whose syntax it checked. */
  parsed: z.string(),
  /** The sandbox kept something from it. */
  obstructed: z.boolean(),
  around: Circumstances,
});
export type Run = z.infer<typeof Run>;
