import { DomainError, unlessEmpty } from '@farhand/protocol';
import { describe, holds } from '../conditions/expression.js';
import { TERMINAL, activitiesOf } from '../definitions/model.js';
import { branchesInFlight } from '../runs/position.js';
import { returnBranch } from './branches.js';
import { newVisit, openFan } from './fans.js';
import { readsEvidence } from './gates.js';
import { asksNothing, dueProofs, lackOfEvidence, owedCheckpoints, requireProofs } from './obligations.js';
import { type Way, entryPoints, openWays } from './routing.js';
import type { Turn } from './turn.js';

/** workflow-server counts a run as complete once it enters an activity of this name. */
const LAST_ACTIVITY = 'complete';
const MAX_VISITS = 10_000;

/** A move as an agent asks for it. */
export interface Move {
  /** One activity, the end, or the activities of a fan. */
  targets: string[];
  exit?: string;
}

export function legalNow(turn: Turn): Way[] {
  const { state, workflow, bag } = turn;
  if (state.ended) return [];
  if (!state.visit) return entryPoints(workflow).map((to) => ({ to }));
  const { activity, visit } = turn.current;
  const ways = openWays(workflow, activity, { bag, answers: visit.answers, skipped: turn.branch ? [] : state.skipped });
  // Where no transition holds a run would end, but a branch only returns.
  const meetsAt = turn.branch && state.fan?.meetsAt;
  return meetsAt ? ways.map((way) => ({ ...way, to: meetsAt })) : ways;
}

/** For an agent that does an activity's steps by itself. There is no way to take if it only names the current one again. */
export function chooseWay(turn: Turn, move: Move): Way | undefined {
  const { state, workflow } = turn;
  const from = turn.visit?.activity;
  const [target = TERMINAL] = move.targets;
  if (state.ended) {
    if (target === TERMINAL) return undefined;
    turn.object(new DomainError('run_completed', 'This run is complete.', 'Start another with start_session.'));
    return { to: target };
  }
  if (from !== undefined && !workflow.activities.has(from) && workflow.dropped.length === 0) {
    turn.warnings.push(`The definition no longer has ${from}, so no way out of it could be checked.`);
    return { to: target };
  }
  const legal = legalNow(turn);
  const way = legal.find((candidate) => isMeant(candidate, move));
  const owed = from === undefined ? [] : owedCheckpoints(turn).map(({ id }) => id);
  const staysPut = move.exit === undefined && move.targets.length === 1 && target === from;
  if (staysPut && (!way || owed.length > 0)) return undefined;
  if (!way) turn.object(illegalMove(turn, move, legal, owed));
  if (from !== undefined) requireProofs(turn, dueProofs(turn));
  if (owed.length > 0) turn.object(unanswered(owed));
  return way ?? forcedWay(turn, move, legal);
}

/** Without its exit, a fan must be named by all of its activities. */
function isMeant({ id, to }: Way, { targets, exit }: Move): boolean {
  const names = activitiesOf(to);
  const isNamed = exit !== undefined && id !== undefined ? exit === id : names.every((name) => targets.includes(name));
  return isNamed && targets.every((target) => names.includes(target));
}

/** Where enforcement is off. Even then a branch leads only to its meeting point, and only the graph makes a fan. */
export function forcedWay(turn: Turn, move: Move, legal: Way[]): Way {
  if (turn.branch && turn.state.fan) return { to: turn.state.fan.meetsAt };
  const { targets } = move;
  const closed = turn.visit && turn.current.activity.exits.find((exit) => isMeant(exit, { targets }));
  if (!closed && targets.length > 1) throw illegalMove(turn, move, legal);
  return closed ?? { to: targets[0] ?? TERMINAL };
}

/** A branch only returns, unless it is the last. */
export function follow(turn: Turn, { id, to }: Way): void {
  const { state, branch } = turn;
  if (turn.visit && !state.ended) turn.record('activity_exited', { exit: id });
  if (branch) returnBranch(turn, branch);
  if (branchesInFlight(state).length > 0) return;
  if (to !== TERMINAL && state.path.length >= MAX_VISITS)
    throw new DomainError('loop_bound_reached', `A run enters at most ${MAX_VISITS} activities.`, 'Start another.');
  if (typeof to === 'string') enter(turn, to);
  else {
    openFan(turn, to);
    turn.run.status = 'active';
  }
}

function enter(turn: Turn, target: string): void {
  const { state, run } = turn;
  const activity = target === TERMINAL ? undefined : turn.activity(target);
  state.ended = !activity;
  if (activity) {
    state.path.push(target);
    state.visit = newVisit(target);
    turn.record('activity_entered');
  }
  const isComplete = !activity || (target === LAST_ACTIVITY && !run.stepped && asksNothing(activity));
  if (isComplete && run.status !== 'completed') turn.record('completed');
  run.status = isComplete ? 'completed' : 'active';
}

/** `move` is absent when the server looked for the way on by itself. */
export function illegalMove(turn: Turn, move: Move | undefined, legal: Way[], owed: string[] = []): DomainError {
  const activity = turn.visit && turn.current.activity;
  const closed = (activity?.exits ?? []).flatMap((exit) => {
    const { to, when } = exit;
    return when && (!move || isMeant(exit, move)) && !holds(when, turn.bag) ? { to, when } : [];
  });
  const unproven = closed.find(({ when }) => readsEvidence(when));
  if (unproven)
    return lackOfEvidence(turn, `Going on to ${nameOf(activitiesOf(unproven.to))}`, describe(unproven.when));
  const needs = closed.map(({ when }) => describe(when)).join(', or ');
  const moves = legal.map(({ id, to }) =>
    describeMove({ targets: activitiesOf(to), exit: id === to ? undefined : id }),
  );
  const next = [
    `Legal now: ${[...new Set(moves)].join(', ') || 'nothing, until there is evidence'}.`,
    needs && 'If the work changed those variables, report them.',
    owed.length > 0 && `These checkpoints come first: ${owed.join(', ')}.`,
  ];
  const details = {
    legal_activities: [...new Set(legal.flatMap(({ to }) => activitiesOf(to)))],
    legal_exits: unlessEmpty([...new Set(legal.flatMap(({ id, to }) => (id === to ? [] : (id ?? []))))]),
    unanswered_checkpoints: unlessEmpty(owed),
  };
  return new DomainError(
    'illegal_transition',
    `${move ? describeMove(move) : 'Nothing'} may not ${activity ? `follow ${activity.id}` : 'come first'}${needs && ` unless ${needs}`}.`,
    next.filter(Boolean).join(' '),
    { details },
  );
}

function describeMove({ targets, exit }: Move): string {
  return nameOf(targets) + (exit === undefined ? '' : ` (exit ${exit})`);
}

function nameOf(targets: string[]): string {
  return targets.length > 1 ? JSON.stringify(targets) : targets.join();
}

function unanswered(owed: string[]): DomainError {
  return new DomainError(
    'checkpoint_unanswered',
    `This activity's checkpoints have no answer: ${owed.join(', ')}.`,
    'Call yield_checkpoint for each, with variables_changed, and have it answered.',
    { details: { unanswered_checkpoints: owed } },
  );
}
