import { newId } from '@farhand/protocol';
import type { Profile, ToolCall } from '../declaration/tool-call.js';
import type { Suite } from '../declaration/tool.js';

const MAX_RESULT_BYTES = 24 * 1024;
const GRACE_MS: Record<Profile, number> = { direct: 10_000, host_code_mode: 5000 };
/** Waits end this long before the host's budget does, to leave time for the answer. */
export const BUDGET_MARGIN_MS = 5000;

/** Claude Code keeps 10,000 characters of an error, and cuts the rest out of its middle. */
const MAX_ERROR_BYTES = 9000;

/** The call, for working out a result that will be an error. */
export function forError<Call extends ToolCall>(call: Call): Call {
  return call.profile === 'direct' ? { ...call, maxResultBytes: Math.min(call.maxResultBytes, MAX_ERROR_BYTES) } : call;
}

/** What a gateway knows of a request. */
export interface Caller extends Pick<
  ToolCall,
  'principal' | 'profile' | 'publicUrl' | 'requestId' | 'hasApps' | 'isForPerson' | 'inCell' | 'approvedFor'
> {
  /** How long the host waits for an answer. */
  budgetSecs: number;
  /** For a host that is known to cut a longer result. */
  maxResultBytes?: number;
  onHangUp?: (listener: () => void) => void;
  /** Whose names the call uses. Default: `coding`. */
  suite?: Suite;
}

/** A call that has no target yet, and whose reports nobody hears. */
export function callFrom(
  {
    principal,
    profile,
    publicUrl,
    requestId,
    hasApps,
    isForPerson,
    inCell,
    approvedFor,
    budgetSecs,
    maxResultBytes = MAX_RESULT_BYTES,
  }: Caller,
  signal: AbortSignal,
  startedAt = Date.now(),
): ToolCall {
  const waitMs = Math.max(1000, budgetSecs * 1000 - BUDGET_MARGIN_MS);
  return {
    principal,
    profile,
    publicUrl,
    requestId,
    hasApps,
    isForPerson,
    inCell,
    approvedFor,
    selector: {},
    expectation: {},
    effectId: newId(''),
    waitUntil: startedAt + waitMs,
    graceMs: Math.min(GRACE_MS[profile], waitMs),
    signal,
    isAwaited: () => !signal.aborted,
    maxResultBytes,
    report: () => undefined,
  };
}
