import { z } from 'zod';
import { OpaqueId } from '../ids.js';
import { defineOperation } from '../operation.js';

/** A place where a session put a secret. It never holds the value. */
export const Leak = z.object({
  path: z.string(),
  /** Absent for a secret file in which no value was recognised. */
  line: z.int().optional(),
  /** What it is, in a few words. */
  what: z.string(),
  /** `staged` and `committed` say that Git holds it, whether or not the working file still does. */
  state: z.enum(['working', 'staged', 'committed']),
  commit: z.string().optional(),
});
export type Leak = z.infer<typeof Leak>;

export const Leaks = z.object({
  /** The first ones. */
  leaks: z.array(Leak),
  total: z.int(),
  /** Names exactly these, so that a person cannot allow any that they were not told of. */
  digest: z.string(),
  fingerprint: z.string().optional(),
});
export type Leaks = z.infer<typeof Leaks>;

/** The age stands for the time of opening, on which two machines' clocks may disagree. */
const OfSession = z.object({ sessionId: OpaqueId, ageMs: z.number() });

/** The secrets that are new since a session began, in working files, the index and its commits. */
export const findLeaks = defineOperation({
  name: 'leaks.find',
  scope: 'project',
  effect: 'read',
  input: OfSession,
  output: Leaks,
});

/** A person has said that these are not real secrets, so the project stops reporting them. */
export const allowLeaks = defineOperation({
  name: 'leaks.allow',
  scope: 'project',
  effect: 'once',
  input: OfSession.extend({ digest: z.string() }),
  output: z.object({}),
});

/** Such as `src/app.js:12 (GitHub token, in commit 1a2b3c4)`. */
export function describeLeak({ path, line, what, state, commit = '' }: Leak): string {
  const where = { working: '', staged: ', staged', committed: `, in commit ${commit}` }[state];
  return `${path}${line === undefined ? '' : `:${line}`} (${what}${where})`;
}
