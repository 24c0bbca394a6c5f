import { z } from 'zod';
import { defineOperation } from '../operation.js';
import { Candidate } from './comparisons.js';
import { ChosenFiles, Destination, OfRevision } from './revisions.js';

const ObjectId = z.string().regex(/^[\da-f]{40,64}$/);
const Person = z.object({
  name: z.string(),
  email: z.string(),
  /** They are at the runner's machine, so Git knows them better than the server does. */
  isLocal: z.boolean(),
});

export const findDestination = defineOperation({
  name: 'delivery.destination',
  scope: 'project',
  effect: 'read',
  input: OfRevision,
  output: z.object({ destination: Destination.optional() }),
});

export const FileInTheWay = z.object({ path: z.string(), reason: z.string() });
export type FileInTheWay = z.infer<typeof FileInTheWay>;

/** Works out the tree of the commit, which is the session's opening commit with the chosen changes and no others. */
export const draftCommit = defineOperation({
  name: 'delivery.draft',
  scope: 'project',
  effect: 'repeatable',
  input: ChosenFiles,
  output: z.union([
    z.object({ obstacles: z.array(FileInTheWay).min(1) }),
    z.object({
      tree: ObjectId,
      parent: ObjectId.optional(),
      candidate: Candidate,
      /** One whose files were not those of the commit that the tree names for it. */
      unlikeSubmodule: z.string().optional(),
    }),
  ]),
});

/** Puts a drafted tree on a branch, with its statement as a note. The same input always gives the same commit. */
export const makeCommit = defineOperation({
  name: 'delivery.commit',
  scope: 'project',
  effect: 'repeatable',
  input: z.object({
    tree: ObjectId,
    parent: ObjectId.optional(),
    /** The commit that an earlier revision pushed on the branch. The new one follows it. */
    previous: ObjectId.optional(),
    /** The branch may be at one of these, and must otherwise not exist. */
    earlier: z.array(ObjectId),
    branch: z.string(),
    message: z.string(),
    author: Person,
    at: z.int(),
    note: z.string(),
  }),
  output: z.object({ commit: ObjectId }),
});

export const Publication = z.object({
  /** Of the pull request, or of the forge's page for opening one. */
  url: z.url({ protocol: /^https?$/ }).optional(),
  isPullRequest: z.boolean(),
  caveat: z.string().optional(),
});
export type Publication = z.infer<typeof Publication>;

/** Pushes a commit and its note as the runner's owner, and opens or updates the branch's pull request. */
export const publishCommit = defineOperation({
  name: 'delivery.publish',
  scope: 'project',
  effect: 'repeatable',
  input: OfRevision.extend({
    /** As the person was shown it. */
    url: z.string(),
    branch: z.string(),
    commit: ObjectId,
    /** The remote's branch may be at one of these, and must otherwise not exist. */
    earlier: z.array(ObjectId),
    author: Person,
    note: z.string(),
    title: z.string(),
    body: z.string(),
  }),
  output: Publication,
});
