import type { VerdictState } from '@farhand/view-models';
import type { Bag } from '../conditions/expression.js';
import { slotsName } from '../definitions/model.js';
import { type Branch, RunState } from '../runs/run-state.js';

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

/** Whether the latest fan has met, and every branch of it that has a worktree is proven or changed nothing. */
export function areBranchesReady(state: RunState): boolean {
  const isReady = (branch: Branch): boolean =>
    ['ready_for_review', 'not_applicable'].includes(slotsOf(state, branch)[branch.slot]?.verdict ?? '');
  return state.fan?.branches.every((branch) => branch.returned && (!branch.worktree || isReady(branch))) ?? false;
}
