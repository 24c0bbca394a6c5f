export interface ChangedFileView {
  path: string;
  status: 'added' | 'modified' | 'deleted' | 'renamed';
  from?: string;
  additions: number;
  deletions: number;
  binary?: true;
}

export interface ChangesView {
  files: ChangedFileView[];
  total: number;
  additions: number;
  deletions: number;
}

/** A file's diff may be cut short, or be missing, when the whole is large. */
export interface DiffView {
  sections: { path: string; text: string }[];
  /** The file in which it was cut. Those after it have no section. */
  cut_at?: string;
  caveat?: string;
}

export type CheckStanding = 'passed' | 'failed' | 'running' | 'stale' | 'unproven' | 'zero_tests' | 'not_run';

export interface CheckView {
  label: string;
  /** On the source as it is now. */
  standing: CheckStanding;
  is_needed: boolean;
  job_id?: string;
  detail?: string;
}

export interface DecisionView {
  verdict: 'accepted' | 'changes_requested';
  reviewer: string;
  fingerprint: string;
  at: number;
  has_patch: boolean;
  omitted: string[];
  branch?: string;
  commit?: string;
}

export interface WorkResult {
  session_id: string;
  title: string;
  project: string;
  closed: boolean;
  /** Both are absent when the runner cannot tell, and `unavailable` then says why. */
  fingerprint?: string;
  changes?: ChangesView;
  unavailable?: string;
  workspace?: { status: string; branch?: string; head?: string };
  acceptance: { state: 'ready_for_review' | 'needs_evidence' | 'failed'; reason_codes: string[] };
  blocking_reasons: string[];
  notes: string[];
  /** What looks like a secret. Accepting needs `digest` back, as the person's word that none is real. */
  secrets?: { places: string[]; total: number; digest: string };
  checks: CheckView[];
  task_outputs?: { items: { path: string; status: string; file_bytes?: number }[] };
  /** The changes at the latest finish, which never change. */
  sealed?: { id: string; fingerprint: string; changes: ChangesView };
  decision?: DecisionView;
  console_url: string;
}
