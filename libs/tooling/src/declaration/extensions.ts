import { DiscoveryService } from '@nestjs/core';
import type { Principal } from './principal.js';
import type { ProjectHandle, SessionHandle, ToolCall } from './tool-call.js';
import type { ToolSpec } from './tool.js';

/** Finds projects for a caller. One that the caller may not use is reported exactly as one that does not exist. */
export abstract class ProjectAccess {
  /** By id, short ref or bare project id. */
  abstract resolve(principal: Principal, selector: string): Promise<ProjectHandle>;
  abstract byKey(principal: Principal, key: string): Promise<ProjectHandle>;
}

export abstract class SessionAccess {
  /** By id or short ref. */
  abstract resolve(principal: Principal, selector: string): Promise<SessionHandle>;
}

/** Material that a caller can ask for beside any result, by naming its key in `_wc.context`. */
export interface ContextProvider {
  provide(call: ToolCall, maxBytes: number): Promise<unknown>;
}

export const ContextSource = DiscoveryService.createDecorator<string>();

export interface FinishedCall {
  spec: ToolSpec;
  call: ToolCall;
  /** The sessions whose ledgers hold this call: the one it names and the one in `_wc.record`. */
  sessions: SessionHandle[];
  subject?: string;
  errorKind?: string;
  stateChanged: boolean | null;
  startedAt: number;
}

/** Hears of every call that got as far as its guards. Fields that it returns are added to the result's `output`. */
export interface CallListener {
  afterCall(finished: FinishedCall): Promise<Record<string, unknown> | undefined>;
}

const Observer = DiscoveryService.createDecorator<true>();
export const CallObserver = Object.assign(() => Observer(true), { KEY: Observer.KEY });
