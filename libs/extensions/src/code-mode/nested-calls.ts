import { DomainError, FollowUp, clip } from '@farhand/protocol';
import {
  BUDGET_MARGIN_MS,
  type SessionCall,
  type ToolInvoker,
  type ToolRegistry,
  type ToolResult,
} from '@farhand/tooling';
import { Mutex, Semaphore } from 'async-mutex';
import { setMaxListeners } from 'node:events';
import { z } from 'zod';
import { CELL_KINDS, CELL_LIMITS, type Power, powerNeededBy } from './cell-rules.js';

/** A check answers `pending` this long before the cell's end, so that the script can still say so. */
const ANSWER_MARGIN_MS = 1000;

/** An edit or a check that a cell started. It is reported whatever the script makes of it. */
export const CellEffect = z.object({
  tool: z.string(),
  /** `ok`, `pending`, or the error kind. */
  outcome: z.string(),
  continuation: FollowUp.optional(),
});
type CellEffect = z.infer<typeof CellEffect>;

/** The calls of one cell. Each goes through the invoker as the cell's caller, in the cell's session. */
export class NestedCalls {
  count = 0;
  readonly effects: (CellEffect & { stateChanged: boolean | null })[] = [];

  private readonly slots = new Semaphore(CELL_LIMITS.callsAtOnce);
  /** In the order of the script, so that a check never races the edit before it. */
  private readonly effectTurn = new Mutex();
  private readonly closed = new AbortController();

  constructor(
    private readonly registry: ToolRegistry,
    private readonly invoker: ToolInvoker,
    private readonly powers: Power[],
    private readonly cell: SessionCall,
  ) {
    setMaxListeners(CELL_LIMITS.calls, this.closed.signal);
  }

  /** Rejects with a `DomainError` if no cell of this kind may make the call. */
  async make(name: string, args: unknown, deadline: number): Promise<ToolResult> {
    const { spec } = this.registry.get(name);
    const power = powerNeededBy(spec);
    if (!power || !this.powers.includes(power)) {
      const able = CELL_KINDS.find(({ powers }) => power && powers.includes(power));
      throw refused(`This cell may not call ${spec.name}.`, able ? `Use ${able.name}.` : 'Call it outside the cell.');
    }
    const inSession = this.inSession(spec.name, args);
    const invoke = (): Promise<ToolResult> => this.invoke(spec.name, inSession, deadline);
    if (power === 'read') return this.slots.runExclusive(invoke);
    return this.effectTurn.runExclusive(() => this.slots.runExclusive(() => this.affect(spec.name, power, invoke)));
  }

  /** Cancels reads and whatever has not begun, and resolves once the effect that has begun is known. */
  async close(): Promise<void> {
    this.closed.abort();
    await this.effectTurn.waitForUnlock();
  }

  private async affect(tool: string, power: Power, invoke: () => Promise<ToolResult>): Promise<ToolResult> {
    this.closed.signal.throwIfAborted();
    // An edit that was refused or only rehearsed may be tried again.
    if (power === 'edit' && this.effects.some((earlier) => earlier.tool !== tool || earlier.stateChanged !== false))
      throw refused('A cell makes one edit, before any check.', 'Put all the changes in one edit_project_files.');
    const effect: (typeof this.effects)[number] = { tool, outcome: 'outcome_unknown', stateChanged: null };
    this.effects.push(effect);
    const result = await invoke();
    const { execution_state, changed, continuation, suggested_call } = result.output;
    effect.outcome = result.success ? (execution_state === 'pending' ? 'pending' : 'ok') : result.output.error_kind;
    effect.stateChanged = result.success ? changed !== false : result.output.state_changed;
    if (effect.stateChanged !== false) effect.continuation = FollowUp.safeParse(continuation ?? suggested_call).data;
    return result;
  }

  private async invoke(name: string, args: Record<string, unknown>, deadline: number): Promise<ToolResult> {
    this.closed.signal.throwIfAborted();
    this.count++;
    const { principal, profile, publicUrl } = this.cell;
    const budgetSecs = (deadline - Date.now() - ANSWER_MARGIN_MS + BUDGET_MARGIN_MS) / 1000;
    const onHangUp = (listener: () => void): void => this.closed.signal.addEventListener('abort', listener);
    const caller = { principal, profile, publicUrl, budgetSecs, onHangUp, inCell: true };
    return (await this.invoker.invoke(name, args, caller)).result;
  }

  /** A follow-up names the cell's own session, and can be sent as it is. The invoker holds `project` to the session. */
  private inSession(name: string, args: unknown): Record<string, unknown> {
    const given = z.record(z.string(), z.unknown()).safeParse(args).data;
    if (!given) throw refused(`The arguments of ${name} are not an object.`, 'Correct the script.');
    const { session, selector } = this.cell;
    const named = given.session_id ?? session.id;
    if (named !== session.id && named !== selector.session_id)
      throw refused(`${name} names the session ${clip(JSON.stringify(named), 80)}.`, 'Leave session_id out.');
    return { ...given, session_id: selector.session_id };
  }
}

export function refused(cause: string, next: string): DomainError {
  return new DomainError('cell_call_refused', cause, next);
}
