import { z } from 'zod';
import { OpaqueId } from '../ids.js';
import { defineOperation } from '../operation.js';
import { Fingerprint } from './comparisons.js';
import { ChangeList, ChangedFile } from './snapshots.js';

export const MAX_REVISION_FILES = 5000;

/**
 * Who wrote a file. `edit` and `command` are the session's own. `uncertain` changed while one of its commands ran long,
 * and `mixed` also holds someone else's changes.
 */
export const Author = z.enum(['edit', 'command', 'uncertain', 'mixed', 'another_session', 'someone_else']);
export type Author = z.infer<typeof Author>;

export const RevisionFile = ChangedFile.extend({
  /** Absent in a revision that was made from a sealed diff of the first stored format. */
  author: Author.optional(),
  generated: z.literal(true).optional(),
  /** Names the change, and is the same in every revision that has it. */
  key: z.string(),
});
export type RevisionFile = z.infer<typeof RevisionFile>;

export const RevisionChanges = ChangeList.extend({
  files: z.array(RevisionFile).max(MAX_REVISION_FILES),
  /** How many secret files the session wrote. They are in no list. */
  secretFiles: z.int(),
});
export type RevisionChanges = z.infer<typeof RevisionChanges>;

/** Both texts are masked. `content` is the file after the change, if it is small and no binary. */
export const FileText = z.object({ diff: z.string(), isCut: z.boolean(), content: z.string().optional() });
export type FileText = z.infer<typeof FileText>;

/** Where a delivery would go. */
export const Destination = z.object({
  /** Without credentials. Absent if the repository has no remote to push to. */
  url: z.string().optional(),
  /** The branch that the session began on, if the remote has it. */
  base: z.string().optional(),
  /** The earlier commits that a push would take along. */
  unpushed: z.int(),
});
export type Destination = z.infer<typeof Destination>;

export const OfRevision = z.object({ sessionId: OpaqueId, fingerprint: Fingerprint });
export type OfRevision = z.infer<typeof OfRevision>;

/** A revision without the files at these paths. */
export const ChosenFiles = OfRevision.extend({ leftOut: z.array(z.string()) });
export type ChosenFiles = z.infer<typeof ChosenFiles>;

/** Describes a session's changes, and keeps both snapshots. Refuses if the source is not at that fingerprint. */
export const sealRevision = defineOperation({
  name: 'revisions.seal',
  scope: 'project',
  effect: 'read',
  input: OfRevision.extend({ knownKeys: z.array(z.string()), summary: z.string().optional() }),
  output: z.object({
    changes: RevisionChanges,
    /** For the keys that were not known, as far as there was room. */
    texts: z.array(z.tuple([z.string(), FileText])),
    /** Masked. */
    summary: z.string().optional(),
    /** Absent outside Git. */
    destination: Destination.optional(),
  }),
});

/** Records that a person has accepted these files, and gives them as a patch. */
export const acceptRevision = defineOperation({
  name: 'revisions.accept',
  scope: 'project',
  effect: 'repeatable',
  input: ChosenFiles,
  output: z.object({
    /** In base64. Absent if it is too large. */
    patch: z.string().optional(),
    /** Chosen files of which the snapshot has no copy, or whose content is withheld. */
    omitted: z.array(z.string()),
  }),
});
