// What a branch brings to the meeting point: its results and, if it has a worktree, that session's verdict.
import { DomainError, type FollowUp, clip, continuation } from '@farhand/protocol';
import type { VerdictState } from '@farhand/view-models';
import { isDeepStrictEqual } from 'node:util';
import { slotsName } from '../definitions/model.js';
import { branchesInFlight } from '../runs/position.js';
import type { Evidence } from '../runs/run-host.js';
import type { Branch } from '../runs/run-state.js';
import { requireNoCheckpoint } from './checkpoints.js';
import { newVisit } from './fans.js';
import { SESSION_GONE, type Slot, isSound, slotOf, slotsOf, unreadyBranches } from './slots.js';
import type { Turn } from './turn.js';
import { setVariables } from './variables.js';

const MERGE_UNPROVEN = 'merge_unproven';

/** Gives a branch its session. With a second one it begins again, even if it has returned, and the fan then meets again. */
export function bindBranch(turn: Turn, branch: Branch, session: Branch['session']): void {
  const { state } = turn;
  if (branch.returned) {
    requireNoCheckpoint(turn);
    const stage = branchesInFlight(state).length > 0 ? [state.path.pop() ?? []].flat() : [];
    state.path.push([...new Set([...stage, branch.id])]);
    changeSlot(turn, branch, ({ id }) => ({ id, result: null }));
    turn.record('activity_entered', { activity: branch.id });
  }
  if (branch.session ?? branch.returned)
    Object.assign(branch, { returned: false, seen: undefined, variables: {}, visit: newVisit(branch.activity) });
  if (branch.session) branch.isRedone = true;
  branch.session = session;
  turn.record('worktree_opened', { activity: branch.id, session_id: session?.id });
}

/** Puts what the branch set into its slot, and turns back to the run. */
export function returnBranch(turn: Turn, branch: Branch): void {
  if (branch.worktree && !turn.evidence) turn.object(lacksWorktree(turn, branch));
  const { variables: result } = branch;
  Object.assign(branch, { returned: true, variables: {} });
  turn.branch = undefined;
  changeSlot(turn, branch, (slot) => ({ ...slot, result }));
  readVerdicts(turn);
}

/** A worktree can change after its branch has returned, so no verdict is kept from one call to the next. */
export function readVerdicts(turn: Turn): void {
  const { branchEvidence } = turn.circumstances;
  for (const branch of turn.state.fan?.branches ?? []) {
    const { returned, session } = branch;
    if (!returned || !session || !branchEvidence?.has(session.id)) continue;
    const evidence = branchEvidence.get(session.id);
    branch.seen = evidence
      ? { fingerprint: evidence.fingerprint, isSound: isSound(evidence.verdict) }
      : { fingerprint: SESSION_GONE, isSound: branch.seen?.isSound ?? false };
    changeSlot(turn, branch, (slot) => ({
      ...slot,
      ...{ session_id: session.id, project: session.project, git_branch: session.gitBranch },
      ...verdictOf(turn, branch, evidence),
    }));
  }
}

/** What is kept of a session that can no longer be seen must be in the run's own folder, so it is judged there again. */
function verdictOf(
  { circumstances: { evidence: own }, state }: Turn,
  { seen, isRedone }: Branch,
  evidence: Evidence | undefined,
): { verdict: VerdictState; reason_codes: string[] } {
  const isAsAtFan = own !== undefined && own.fingerprint === state.fan?.source;
  if (!evidence) {
    const isMerged = seen?.isSound && !isAsAtFan && own?.verdict === 'ready_for_review';
    return { verdict: isMerged ? 'ready_for_review' : 'needs_evidence', reason_codes: [SESSION_GONE] };
  }
  if (isRedone && evidence.verdict === 'not_applicable' && !isAsAtFan && !isSound(own?.verdict))
    return { verdict: 'needs_evidence', reason_codes: [MERGE_UNPROVEN] };
  return { verdict: evidence.verdict, reason_codes: evidence.reasons };
}

function changeSlot(turn: Turn, branch: Branch, change: (slot: Slot) => Slot): void {
  const before = slotsOf(turn.state, branch);
  const after = before.map((slot, at) => (at === branch.slot ? change(slot) : slot));
  if (!isDeepStrictEqual(before, after)) setVariables(turn, { [slotsName(branch.activity)]: after });
}

/** What keeps `branches_ready` false, and the calls for the branches that could begin again. */
export function explainUnready(turn: Turn): { advice: string[]; calls: FollowUp[] } {
  const unready = unreadyBranches(turn.state);
  const gone = unready.filter((branch) => slotOf(turn.state, branch)?.reason_codes?.includes(SESSION_GONE) ?? true);
  const advice = unready.map((branch) => {
    const { id, session, seen } = branch;
    if (slotOf(turn.state, branch)?.reason_codes?.includes(MERGE_UNPROVEN))
      return `${id} was done again with no change, so its earlier work may be here: prove this session.`;
    if (!gone.includes(branch)) return `Prove ${id} in its session, ${session?.id ?? ''}.`;
    const merge = seen?.isSound ? 'merge its work and prove that here, or ' : '';
    return `The session or worktree of ${id} is gone: ${merge}do it again in a new worktree.`;
  });
  return { advice, calls: gone.map((branch) => worktreeCall(turn, branch)) };
}

/** The call that gives a branch its worktree and its session. */
export function worktreeCall(turn: Turn, branch: Branch): FollowUp {
  const { name } = turn.activity(branch.activity).definition;
  const subject = branch.element && slotOf(turn.state, branch)?.id;
  return continuation('work_on_project', {
    project: turn.circumstances.projectId,
    mode: 'worktree',
    instruction: clip(subject === undefined ? name || branch.id : `${name}: ${subject}`, 200),
    workflow: `${turn.run.id}/${branch.id}`,
  });
}

export function lacksWorktree(turn: Turn, branch: Branch): DomainError {
  return new DomainError(
    'evidence_missing',
    `${branch.id} is done in a worktree of its own, and has none.`,
    'Open one with this call at /mcp, and do its steps there.',
    { details: { suggested_next_actions: [worktreeCall(turn, branch)] } },
  );
}
