import { DomainError, unlessEmpty } from '@farhand/protocol';
import { describe, holds } from '../conditions/expression.js';
import { TERMINAL } from '../definitions/model.js';
import { readsEvidence } from './gates.js';
import { asksNothing, dueProofs, lackOfEvidence, owedCheckpoints, requireProofs } from './obligations.js';
import { entryPoints, legalTargets } from './routing.js';
import type { Turn } from './turn.js';

/** workflow-server counts a run as complete once it enters an activity of this name. */
const LAST_ACTIVITY = 'complete';
const MAX_VISITS = 10_000;

export function legalNow(turn: Turn): string[] {
  const { state, workflow, bag } = turn;
  if (state.ended) return [];
  if (!state.visit) return entryPoints(workflow);
  const { activity, visit } = turn.current;
  return legalTargets(workflow, activity, { bag, answers: visit.answers, skipped: state.skipped });
}

/** For an agent that does an activity's steps by itself. Naming the current activity again only resumes it. */
export function moveTo(turn: Turn, target: string): 'entered' | 'resumed' {
  const { state, workflow } = turn;
  const from = state.visit?.activity;
  if (state.ended) {
    if (target === TERMINAL) return 'resumed';
    turn.object(new DomainError('run_completed', 'This run is complete.', 'Start another with start_session.'));
  } else if (from !== undefined && !workflow.activities.has(from) && workflow.dropped.length === 0) {
    turn.warnings.push(`The definition no longer has ${from}, so no way out of it could be checked.`);
  } else {
    const legal = legalNow(turn);
    const owed = from === undefined ? [] : owedCheckpoints(turn).map(({ id }) => id);
    if (target === from && (!legal.includes(target) || owed.length > 0)) return 'resumed';
    if (!legal.includes(target)) turn.object(illegalMove(turn, target, legal, owed));
    if (from !== undefined) requireProofs(turn, dueProofs(turn));
    if (owed.length > 0) turn.object(unanswered(owed));
  }
  enter(turn, target);
  return 'entered';
}

export function enter(turn: Turn, target: string): void {
  const { state, run } = turn;
  const activity = target === TERMINAL ? undefined : turn.activity(target);
  state.ended = !activity;
  if (activity) {
    if (state.path.push(target) > MAX_VISITS)
      throw new DomainError('loop_bound_reached', `A run enters at most ${MAX_VISITS} activities.`, 'Start another.');
    state.visit = { activity: target, answers: [], delivered: [], frames: [{ pass: 1 }], handed: [] };
    turn.record('activity_entered');
  }
  const isComplete = !activity || (target === LAST_ACTIVITY && !run.stepped && asksNothing(activity));
  if (isComplete && run.status !== 'completed') turn.record('completed');
  run.status = isComplete ? 'completed' : 'active';
}

/** `target` is absent when the server looked for the way on by itself. */
export function illegalMove(turn: Turn, target: string | undefined, legal: string[], owed: string[] = []): DomainError {
  const activity = turn.state.visit && turn.current.activity;
  const closed = [...(activity?.decisions.flat() ?? []), ...(activity?.transitions ?? [])].flatMap(
    ({ to, condition }) =>
      to !== undefined && to === (target ?? to) && condition && !holds(condition, turn.bag) ? { to, condition } : [],
  );
  const unproven = closed.find(({ condition }) => readsEvidence(condition));
  if (unproven) return lackOfEvidence(turn, `Going on to ${unproven.to} needs ${describe(unproven.condition)}`);

  const needs = closed.map(({ condition }) => describe(condition)).join(', or ');
  const next = [
    `Legal now: ${legal.join(', ') || 'nothing, until there is evidence'}.`,
    needs && 'If the work changed those variables, report them.',
    owed.length > 0 && `These checkpoints come first: ${owed.join(', ')}.`,
  ];
  return new DomainError(
    'illegal_transition',
    `${target ?? 'Nothing'} may not ${activity ? `follow ${activity.id}` : 'come first'}${needs && ` unless ${needs}`}.`,
    next.filter(Boolean).join(' '),
    { details: { legal_activities: legal, unanswered_checkpoints: unlessEmpty(owed) } },
  );
}

function unanswered(owed: string[]): DomainError {
  return new DomainError(
    'checkpoint_unanswered',
    `This activity's checkpoints have no answer: ${owed.join(', ')}.`,
    'Call yield_checkpoint for each, with variables_changed, and have it answered.',
    { details: { unanswered_checkpoints: owed } },
  );
}
