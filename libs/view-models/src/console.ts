import type { DeliveryView, RevisionRow } from './revisions.js';
import type { ChangedFileView, DiffView, WorkResult } from './work-result.js';
import type { GoalView, TaskView } from './workbench.js';
import type { RunSummary } from './workflows.js';

type Role = 'viewer' | 'developer' | 'maintainer';
type Rule = 'auto' | 'ask' | 'deny';

export interface Me {
  username: string;
  is_admin: boolean;
  /** False in `farhand share`, which has one person and no accounts. */
  has_account: boolean;
  instance_name: string;
  url: string;
  scopes: readonly string[];
}

export interface ProjectRef {
  key: string;
  id: string;
  name: string;
}

export interface ProjectRow extends ProjectRef {
  owner: string;
  role: Role;
  online: boolean;
  runner: string;
  path: string;
  branch?: string;
}

export interface RunnerRow {
  client_id: string;
  owner: string;
  online: boolean;
  version: string;
  platform: string;
  sandboxed: boolean;
  /** The runner's own line on what it confines. An older runner has none. */
  confinement?: string;
  last_seen_at: number;
  projects: ProjectRef[];
}

export interface SessionRow {
  id: string;
  title: string;
  project: ProjectRef;
  owner: string;
  closed: boolean;
  last_active_at: number;
  /** Both are announced once it has been idle for long. */
  closes_at?: number;
  deleted_at?: number;
}

export interface JobRow {
  id: string;
  command: string;
  status: string;
  is_finished: boolean;
  exit_code?: number;
  problem?: string;
  project: ProjectRef;
  session_id?: string;
  created_at: number;
  started_at?: number;
  ended_at?: number;
}

export interface ApprovalRow {
  id: string;
  tool: string;
  summary: string;
  project: ProjectRef;
  user: string;
  session_id?: string;
  status: 'waiting' | 'deferred' | 'approved' | 'denied' | 'done' | 'expired' | 'interrupted';
  created_at: number;
  expires_at: number;
}

/** What a command may have beyond the sandbox's defaults. */
export interface AccessView {
  hosts?: string[];
  read?: string[];
  write?: string[];
  env?: string[];
  unconfined?: boolean;
}

export interface AccessRequestView {
  access: AccessView;
  /** The agent's words. */
  reason?: string;
  job_id?: string;
  /** All that the job ran, by label, as the runner recorded it. Without it nothing can be granted once. */
  command?: Record<string, string>;
  /** The only person who can grant it. */
  owner: string;
}

export interface GrantRow {
  id: string;
  access: AccessView;
  granted_by: string;
  granted_at: number;
  /** The only command that has it, cut short. */
  command?: string;
  /** It is for one run, by this time. */
  expires_at?: number;
}

export interface GrantList {
  grants: GrantRow[];
  /** Why the runner did not list them. */
  unavailable?: string;
}

/** `has_failed` is about the approved call, or the job that it started. */
export interface AnsweredRow extends ApprovalRow {
  answered_by?: string;
  note?: string;
  has_failed: boolean;
}

export interface ApprovalDetail extends AnsweredRow {
  /** An edit's diff as it was when the call was made, or why there is none. */
  preview?: (ChangedFileView & { diff: string; notice?: string })[] | string;
  arguments: Record<string, unknown>;
  /** What the arguments only refer to, by label. */
  background?: Record<string, string>;
  access_request?: AccessRequestView;
  /** Why this person cannot give that answer. */
  cannot_approve?: string;
  cannot_deny?: string;
  result?: { success: boolean; text: string; job_id?: string };
}

export interface Overview {
  approvals: ApprovalRow[];
  /** Runs that wait for a person's answer. */
  checkpoints: RunSummary[];
  reviews: (SessionRow & { revision: RevisionRow })[];
  jobs: JobRow[];
  sessions: SessionRow[];
  has_projects: boolean;
}

export interface PolicyView {
  edits: Rule;
  commands: Rule;
  allow_commands?: string[];
  ask_commands?: string[];
  deny_commands?: string[];
  second_person: boolean;
}

export interface ProjectDetail extends ProjectRow {
  /** Names it in the account's routes. */
  ref: string;
  is_worktree: boolean;
  sandboxed: boolean;
  confinement?: string;
  /** Whether the runner takes requests for access. An older runner does not say. */
  may_ask?: boolean;
  policy: PolicyView;
  /** Stricter than `policy` where another project's folder overlaps. Its prefixes are those that the others hold back. */
  policy_in_force: PolicyView;
  sessions: SessionRow[];
  has_more_sessions: boolean;
  jobs: JobRow[];
}

export type TimelineEntry = { at: number; actor?: string } & (
  | { type: 'call'; tool: string; subject?: string; error_kind?: string; duration_ms: number }
  | { type: 'job'; job: JobRow }
  | { type: 'approval'; approval: AnsweredRow }
  | { type: 'message'; kind: string; text: string; by_person: boolean; delivery?: string; resolved: boolean }
  | { type: 'revision'; revision: RevisionRow }
  | { type: 'decision'; verdict: 'accepted' | 'changes_requested'; revision?: number }
  | { type: 'delivery'; delivery: DeliveryView }
);

export interface SessionDetail extends SessionRow {
  instructions: string[];
  runs: RunSummary[];
  approvals: ApprovalRow[];
  /** Newest first. */
  timeline: TimelineEntry[];
  /** How many earlier calls are no longer kept, and how many earlier jobs are not listed. */
  omitted: { calls: number; jobs: number };
}

export interface LiveWork {
  result: WorkResult;
  diff: DiffView;
  may_act: boolean;
}

export interface Undone {
  reverted: { path: string; action: 'restored' | 'merged' | 'removed' }[];
  not_undone?: { path: string; reason: string }[];
  warnings?: string[];
}

export interface JobOutput {
  job: JobRow;
  may_stop: boolean;
  /** All of it, where the runner can tell. It comes with the first page only. */
  command?: string;
  /** In the order in which they were printed. */
  pieces: { stream: 'stdout' | 'stderr'; text: string }[];
  /** Some output before this was left out. */
  skipped: boolean;
  /** Where to go on from. */
  position: { stdout: number; stderr: number };
  /** Why there is no output. */
  unavailable?: string;
}

export interface GoalsPage {
  goals: GoalView[];
  tasks: TaskView[];
}
