import { z } from 'zod';
import { OpaqueId } from '../ids.js';
import { defineOperation } from '../operation.js';

const AtFingerprint = z.object({ sessionId: OpaqueId, fingerprint: z.string() });

/** Keeps a session's changes as they are, for `commitAccepted`. Refuses if the source is not at that fingerprint. */
export const acceptChanges = defineOperation({
  name: 'acceptance.accept',
  scope: 'project',
  effect: 'repeatable',
  input: AtFingerprint,
  output: z.object({
    /** In base64. Absent if it is too large. */
    patch: z.string().optional(),
    /** Changed files of which the snapshot has no copy, or whose content is withheld. */
    omitted: z.array(z.string()),
  }),
});

/** Puts the accepted changes, and no others, on a new branch from the commit that the session began on. */
export const commitAccepted = defineOperation({
  name: 'acceptance.commit',
  scope: 'project',
  effect: 'once',
  input: AtFingerprint.extend({
    branch: z.string(),
    message: z.string(),
    author: z.object({ name: z.string(), email: z.string() }),
  }),
  output: z.object({ commit: z.string() }),
});
