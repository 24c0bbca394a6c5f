export interface ChangedFileView {
  path: string;
  status: 'added' | 'modified' | 'deleted' | 'renamed';
  from?: string;
  additions: number;
  deletions: number;
  binary?: true;
  generated?: true;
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

export type CheckStanding =
  'passed' | 'failed' | 'running' | 'stale' | 'unproven' | 'zero_tests' | 'not_run' | 'not_compared';

export interface CheckView {
  label: string;
  /** On the source as it is now. */
  standing: CheckStanding;
  is_needed: boolean;
  job_id?: string;
  detail?: string;
}

/** A change to the tests of one check, or to what defines a check. Clearing it needs `key` back. */
export interface DepartureView {
  kind: 'tests' | 'check';
  subject: string;
  /** The first of `test_count`. */
  tests: string[];
  test_count: number;
  paths: string[];
  key: string;
  cleared_by?: string;
  /** In a revision: the keys under which the first of `paths` are kept, before and after. */
  side_keys?: string[];
}

/** A row with neither side marks a gap. */
export interface SideBySideView {
  path: string;
  rows: { before?: { line: number; text: string }; after?: { line: number; text: string } }[];
  notice?: string;
}

export type VerdictState = 'ready_for_review' | 'needs_evidence' | 'failed' | 'not_applicable';

/** What is known of one state of the source. */
export interface EvidenceView {
  acceptance: { state: VerdictState; reason_codes: string[] };
  blocking_reasons: string[];
  notes: string[];
  /** What looks like a secret. `places` and `paths` are the first of `total`. */
  secrets?: { places: string[]; paths: string[]; total: number; digest: string };
  checks: CheckView[];
  new_failures?: string[];
  failing_before?: string[];
  /** What the reviewer should know, and that decides nothing. */
  for_reviewer?: string[];
  departures: DepartureView[];
  task_outputs?: { items: { path: string; status: string; file_bytes?: number }[] };
}

export interface DecisionView {
  verdict: 'accepted' | 'changes_requested';
  reviewer: string;
  fingerprint: string;
  at: number;
  has_patch: boolean;
  /** The files that the reviewer left out. */
  left_out: string[];
  /** Those that the patch cannot hold. */
  omitted: string[];
}

/** A session as it stands now. */
export interface WorkResult extends EvidenceView {
  session_id: string;
  title: string;
  project: string;
  closed: boolean;
  /** Both are absent when the runner cannot tell, and `unavailable` then says why. */
  fingerprint?: string;
  changes?: ChangesView;
  unavailable?: string;
  workspace?: { status: string; branch?: string; head?: string };
  /** The latest revision. */
  sealed?: { id: string; number: number; fingerprint: string; changes: ChangesView };
  decision?: DecisionView;
  console_url: string;
}
