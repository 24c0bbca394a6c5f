import type { ChangedFileView, ChangesView, DecisionView, EvidenceView, VerdictState } from './work-result.js';

export type AuthorView = 'edit' | 'command' | 'uncertain' | 'mixed' | 'another_session' | 'someone_else';

export interface RevisionRow {
  number: number;
  fingerprint: string;
  state: VerdictState;
  created_at: number;
  /** The person who made it, if no finish did. */
  made_by?: string;
}

/** A session's revisions, and what the person who asks may do with them. */
export interface Review {
  /** Newest first. */
  revisions: RevisionRow[];
  /** The latest that this person has judged. */
  last_judged?: number;
  is_in_inbox: boolean;
  is_online: boolean;
  may_act: boolean;
  cannot_accept?: string;
}

export interface RevisionFileView extends ChangedFileView {
  author?: AuthorView;
  /** The same in every revision that has this change. */
  key: string;
}

export interface FileTextView {
  diff: string;
  /** What the reader must know to trust it. */
  notice?: string;
}

/** A revision's files, or those that differ from an earlier revision's. It never changes. */
export interface RevisionFiles extends ChangesView {
  files: RevisionFileView[];
  secret_files: number;
  /** By path, as many as fit in one answer. */
  texts: [string, FileTextView][];
}

export interface CommentPlace {
  path: string;
  /** `before` for lines that the revision removes. */
  side: 'before' | 'after';
  line: number;
  end_line: number;
  /** The start of those lines. */
  quote: string;
}

export interface CommentView extends CommentPlace {
  id: string;
  revision: number;
  author: string;
  text: string;
  /** Only its author sees a draft. */
  status: 'draft' | 'sent' | 'seen';
  answers: string[];
  /** For a comment on an earlier revision: whether its lines have changed since. */
  is_touched?: boolean;
}

export interface DestinationView {
  url?: string;
  base?: string;
  unpushed: number;
}

export interface DeliveryView {
  state: 'waiting' | 'checking' | 'stopped' | 'done';
  by: string;
  at: number;
  branch: string;
  /** One of these three says why it stopped. */
  problem?: string;
  obstacles?: { path: string; reason: string }[];
  is_weaker?: boolean;
  /** Of the commit's own files, where those are not the revision's. */
  evidence?: EvidenceView;
  job_id?: string;
  /** The files that were left out because they were in the way. */
  left_out?: string[];
  commit?: string;
  is_pushed?: boolean;
  url?: string;
  is_pull_request?: boolean;
  caveat?: string;
}

export interface ScreenshotView {
  id: string;
  /** The agent's words. */
  caption: string;
  url: string;
  taken_at: number;
  /** The source was then as the revision has it. */
  is_current: boolean;
}

export interface RevisionDetail extends RevisionRow {
  /** The agent's words. */
  summary?: string;
  evidence: EvidenceView;
  screenshots: ScreenshotView[];
  /** Absent outside Git. */
  destination?: DestinationView;
  /** On this revision and on earlier ones. */
  comments: CommentView[];
  decision?: DecisionView;
  /** The runner has yet to hear of the acceptance, so there is no patch. */
  awaits_runner: boolean;
  /** Why it has refused the acceptance. */
  problem?: string;
  delivery?: DeliveryView;
  /** That of the session's latest commit. */
  branch?: string;
}
