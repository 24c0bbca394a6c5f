import type { Command, DomainError, EditPreview } from '@farhand/protocol';
import { DiscoveryService } from '@nestjs/core';
import type { Owner, Principal, Role } from './principal.js';
import type { ProjectHandle, ReportedCall, SessionHandle, ToolCall } from './tool-call.js';
import type { Background, ToolSpec } from './tool.js';

/** Finds projects for a caller. One that the caller may not use is reported exactly as one that does not exist. */
export abstract class ProjectAccess {
  /** By id, short ref or bare project id. */
  abstract resolve(caller: Owner, selector: string): Promise<ProjectHandle>;
  abstract byKey(caller: Owner, key: string): Promise<ProjectHandle>;
  abstract visibleTo(caller: Owner): Promise<ProjectHandle[]>;
  /** Also in a project that is no longer served, whose records its members may still read. */
  abstract roleIn(caller: Owner, key: string): Promise<Role | undefined>;
}

export abstract class SessionAccess {
  /** By id or short ref. */
  abstract resolve(caller: Owner, selector: string): Promise<SessionHandle>;
}

/** Material that a caller can ask for beside any result, by naming its key in `_wc.context`. */
export interface ContextProvider {
  provide(call: ReportedCall, maxBytes: number): Promise<unknown>;
}

export const ContextSource = DiscoveryService.createDecorator<string>();

export interface GuardedCall {
  spec: ToolSpec;
  call: ToolCall;
  /** As the caller meant them. */
  args: Record<string, unknown>;
  subject?: string;
  command?: Command;
  /** The projects that it may change. */
  projects: ProjectHandle[];
  background: () => Promise<Background | undefined>;
  preview?: () => Promise<EditPreview | undefined>;
}

/** Has the last word on a call that changes files or runs a program, and that everything else allows. */
export abstract class CallGate {
  /** Rejects to hold the call back. */
  abstract admit(guarded: GuardedCall): Promise<void>;
}

export interface FinishedCall {
  /** `_wc`'s answers to a session's messages. */
  replies: { ack?: string[]; resolve?: { message_id: string; resolution: string } };
  spec: ToolSpec;
  call: ReportedCall;
  /** The sessions whose ledgers hold this call: the one it names and the one in `_wc.record`. */
  sessions: SessionHandle[];
  subject?: string;
  errorKind?: string;
  stateChanged: boolean | null;
  startedAt: number;
}

export interface RefusedCall {
  spec: ToolSpec;
  principal: Principal;
  error: DomainError;
}

export interface CallListener {
  /** Hears of every call that got as far as its guards. Fields that it returns are added to the result's `output`. */
  afterCall(finished: FinishedCall): Promise<Record<string, unknown> | undefined>;
  /** Hears of the others: those refused for their scopes, arguments, project or session. */
  afterRefusal?(refused: RefusedCall): Promise<void>;
}

const Observer = DiscoveryService.createDecorator<true>();
export const CallObserver = Object.assign(() => Observer(true), { KEY: Observer.KEY });
