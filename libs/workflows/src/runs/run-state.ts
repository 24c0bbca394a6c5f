import { z } from 'zod';
import { CheckpointOption } from '../format/activity.schema.js';

const Variables = z.record(z.string(), z.unknown());

const Answer = z.object({
  /** With its `#instance`, inside a loop. */
  checkpoint: z.string(),
  /** Inside a `forEach`, it tells one element from another. */
  about: z.string().optional(),
  /** Absent if it was dismissed. */
  option: z.string().optional(),
  effect: CheckpointOption.shape.effect,
  person: z.string().optional(),
  /** The fingerprint of the source that the person was asked about. */
  source: z.string().optional(),
  /** With `source`: what its effect replaced, for taking it back. */
  before: z.object({ variables: Variables, skipped: z.array(z.string()) }).optional(),
});
export type Answer = z.infer<typeof Answer>;

/** A copy, so that what is answered is what was asked, whatever becomes of the definition. */
const OpenCheckpoint = z.object({
  id: z.string(),
  about: z.string().optional(),
  message: z.string(),
  options: z.array(CheckpointOption),
  defaultOption: z.string().optional(),
  autoAdvanceMs: z.int().optional(),
  blocking: z.boolean().optional(),
  forPerson: z.boolean(),
  /** What the server made of its gate, if it could tell. */
  gate: z.boolean().optional(),
  source: z.string().optional(),
  askedAt: z.int(),
});
export type OpenCheckpoint = z.infer<typeof OpenCheckpoint>;

/** One list of steps that is being worked through: the activity's, or a loop's. */
const Frame = z.object({ loop: z.string().optional(), pass: z.int(), after: z.string().optional() });
export type Frame = z.infer<typeof Frame>;

/** One stay in an activity. Coming back to it begins another. */
const Visit = z.object({
  activity: z.string(),
  answers: z.array(Answer),
  /** The steps whose techniques were delivered. */
  delivered: z.array(z.string()),
  /** Only where the server hands the steps out: where it stands, and which of them await a report. */
  frames: z.array(Frame),
  handed: z.array(z.string()),
});
export type Visit = z.infer<typeof Visit>;

/** One of the activities that a fan runs side by side. */
const Branch = z.object({
  /** Its activity's, with `#slot` where there is one for each element of a list. */
  id: z.string(),
  activity: z.string(),
  slot: z.int(),
  element: z.object({ variable: z.string(), value: z.unknown() }).optional(),
  /** What it has set. No other branch sees it, and it moves to its slot when it returns. */
  variables: Variables,
  visit: Visit,
  /** Whether it needs a worktree, and the coding session that was opened in one. */
  worktree: z.boolean(),
  session: z.object({ id: z.string(), project: z.string(), gitBranch: z.string() }).optional(),
  returned: z.boolean(),
  /** It has had an earlier session, whose work its new worktree may have begun with. */
  isRedone: z.boolean().optional(),
  /** Its worktree when last seen since it returned: the source, or that it is gone, and whether it was proven or unchanged. */
  seen: z.object({ fingerprint: z.string(), isSound: z.boolean() }).optional(),
});
export type Branch = z.infer<typeof Branch>;

const Fan = z.object({
  meetsAt: z.string(),
  branches: z.array(Branch),
  /** The fingerprint of the run's own source when the fan opened. */
  source: z.string().optional(),
});

const Outcome = z.object({ activity: z.string(), outcome: z.string(), transitionCondition: z.string().optional() });

const Artifact = z.object({ id: z.string(), name: z.string(), path: z.string().optional() });

export const ChildReport = z.object({
  session_index: z.string(),
  workflow: z.string(),
  /** Those that the child set. */
  variables: Variables,
  artifacts: z.array(Artifact),
});
export type ChildReport = z.infer<typeof ChildReport>;

export const RunState = z.object({
  agentId: z.string(),
  contextMode: z.enum(['fresh', 'persistent']),
  repo: z.string().optional(),
  planningFolder: z.string().optional(),
  variables: Variables,
  /** The names of the variables that were set since the start. */
  changed: z.array(z.string()),
  /** The activities entered, in order. A fan is one entry, with the ids of its branches. */
  path: z.array(z.union([z.string(), z.array(z.string())])),
  /** While branches are in flight, this is the visit that opened them. */
  visit: Visit.optional(),
  /** The latest fan. It stays after its branches have met, for their verdicts. */
  fan: Fan.optional(),
  /** The latest that was reported for each activity. */
  outcomes: z.array(Outcome).optional(),
  waiting: OpenCheckpoint.optional(),
  skipped: z.array(z.string()),
  artifacts: z.array(Artifact),
  children: z.array(z.object({ index: z.string(), workflow: z.string(), reported: z.boolean() })),
  ended: z.boolean(),
  /** The calls that no trace token covers yet. */
  untraced: z.object({ from: z.int(), n: z.int(), t0: z.int() }).optional(),
});
export type RunState = z.infer<typeof RunState>;
