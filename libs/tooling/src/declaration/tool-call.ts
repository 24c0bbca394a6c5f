import type { Principal, Role } from './principal.js';

export const PROFILES = ['direct', 'host_code_mode'] as const;
export type Profile = (typeof PROFILES)[number];

/** Which advice to give. `code_mode` is only that: it changes no result and no timing. */
export const GUIDANCE_PROFILES = [...PROFILES, 'code_mode'] as const;
export type GuidanceProfile = (typeof GUIDANCE_PROFILES)[number];

/** A project that the caller may use. */
export interface ProjectHandle {
  /** What other tables store. A project id that comes to point at another folder gets a new key. */
  key: string;
  /** Its own key, or for a worktree that of its source, whose members and policy are its own. */
  readonly governingKey: string;
  /** `agent:<client_id>:<project_id>` */
  id: string;
  runnerKey: string;
  localId: string;
  root: string;
  /** The caller's. */
  role: Role;
}

/** A session that the caller may use. */
export interface SessionHandle {
  id: string;
  /** Who opened it. */
  ownerId: string;
  projectKey: string | null;
  createdAt: number;
  closed: boolean;
  /** The server closed it, since nobody used it. */
  closedAsIdle?: boolean;
  denyWrite: boolean;
  denyShell: boolean;
  /** It has a message that nobody has acknowledged. */
  awaitsAck: boolean;
  /** For a command that names none. */
  defaultCwd: string | null;
  defaultShell: 'sh' | 'bash' | null;
  /** It is someone else's and the caller is only a viewer, whose calls neither change it nor count for it. */
  isOnlyWatched: boolean;
}

/** Content that MCP sends as a block of its own beside the result. */
export type Attachment =
  | { type: 'image'; data: string; mimeType: string }
  | { type: 'resource_link'; uri: string; name: string; mimeType?: string; size?: number };

/** What the caller expects of a call, which a session's verdict holds it to. */
export interface Expectation {
  assertionName?: string;
  expectedFailure?: boolean;
  expectedFailureKind?: string;
}

/** What a tool found out as it ran. It holds even if the tool then fails, and a later report of a field replaces it. */
export interface CallReport {
  /** The project that the call turned out to act on, where its arguments named none or another. */
  project?: ProjectHandle;
  /** The session that the call opened or resumed, whose ledger then holds it. */
  session?: SessionHandle;
  /** A session that the audit names for the call, and whose ledger does not hold it. */
  evidenceSession?: SessionHandle;
  /** The project that the call writes to, where that need not be `project`. */
  destination?: ProjectHandle;
  /** The job that the call started or acted on. */
  jobId?: string;
  /** The caller asked for the advice of another profile than its own. */
  guidanceProfile?: GuidanceProfile;
  attachments?: Attachment[];
  /** Fields that the text profile shows first, in place of the result's of the same names. `undefined` hides one. */
  inText?: Record<string, unknown>;
}

/** One call, as its tool sees it: the scope, arguments, project and guards have been checked. */
export interface ToolCall {
  readonly principal: Principal;
  readonly profile: Profile;
  /** The result goes to a code cell, and the model may never see it. */
  readonly inCell?: boolean;
  /** The address at which the caller reaches this server, without a final slash. */
  readonly publicUrl: string;
  readonly project?: ProjectHandle;
  /** The session that `session_id` named. */
  readonly session?: SessionHandle;
  /** Whose evidence this call's edits, jobs and checks are: `session`, else `_wc.record`'s if on the same project. */
  readonly evidenceSession?: SessionHandle;
  /** The session that `_wc.record` named. */
  readonly recorder?: SessionHandle;
  /** Names the HTTP request in the server's log. */
  readonly requestId?: string;
  /** The host shows MCP Apps. */
  readonly hasApps?: boolean;
  /** A person reads its failure, in the console or an App. */
  readonly isForPerson?: boolean;
  /** The keys of the projects for which a person has approved exactly this call. */
  readonly approvedFor?: readonly string[];
  /** The caller's own `project` and `session_id` arguments, to spread into a follow-up. */
  readonly selector: Readonly<{ project?: string; session_id?: string }>;
  readonly expectation: Readonly<Expectation>;
  /** Names this call's effect, and is the same when a call is repeated under one `idempotency_key`. */
  readonly effectId: string;
  /** When any waiting must end for the answer to reach the host in time, in epoch milliseconds. */
  readonly waitUntil: number;
  /** How long a command may run before the call answers `pending`. */
  readonly graceMs: number;
  /** Fires a little after `waitUntil` and, for a tool that only reads, when the caller hangs up. */
  readonly signal: AbortSignal;
  /** False once it is known that nobody will read the result. */
  readonly isAwaited: () => boolean;
  /** The default budget for the result. What is cut says so and gives a continuation. */
  readonly maxResultBytes: number;
  /** Tells the observers and the gateway what only the tool can know. The call itself stays as it is. */
  readonly report: (facts: CallReport) => void;
}

export interface ProjectCall extends ToolCall {
  readonly project: ProjectHandle;
}

export interface SessionCall extends ProjectCall {
  readonly session: SessionHandle;
}

/** A call that has run, as observers and context sources see it: with its tool's report laid over it. */
export type ReportedCall = ToolCall & Readonly<CallReport>;
