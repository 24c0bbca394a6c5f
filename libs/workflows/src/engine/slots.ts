import type { VerdictState } from '@farhand/view-models';
import type { Bag } from '../conditions/expression.js';
import { slotsName } from '../definitions/model.js';
import { branchesInFlight } from '../runs/position.js';
import { type Branch, RunState } from '../runs/run-state.js';

/** The reason in the slot of a branch whose session is closed, or whose worktree is removed. */
export const SESSION_GONE = 'session_gone';

/** What a meeting point reads of one branch, in the list that `slotsName` names. */
export interface Slot {
  /** Its element's id, or else its activity's. */
  id: string;
  /** The variables that it set. It is null until the branch returns. */
  result: Bag | null;
  /** The rest is for a branch with a worktree. */
  verdict?: VerdictState;
  reason_codes?: string[];
  session_id?: string;
  project?: string;
  git_branch?: string;
}

export function slotsOf({ variables }: RunState, { activity }: Branch): Slot[] {
  return variables[slotsName(activity)] as Slot[];
}

export function slotOf(state: RunState, branch: Branch): Slot | undefined {
  return slotsOf(state, branch)[branch.slot];
}

export function isSound(verdict: VerdictState | undefined): boolean {
  return verdict === 'ready_for_review' || verdict === 'not_applicable';
}

/** Those that have returned from a worktree which is neither proven nor unchanged. */
export function unreadyBranches(state: RunState): Branch[] {
  const isReady = (branch: Branch): boolean => isSound(slotOf(state, branch)?.verdict);
  return state.fan?.branches.filter((branch) => branch.returned && branch.worktree && !isReady(branch)) ?? [];
}

export function areBranchesReady(state: RunState): boolean {
  return state.fan !== undefined && branchesInFlight(state).length === 0 && unreadyBranches(state).length === 0;
}
