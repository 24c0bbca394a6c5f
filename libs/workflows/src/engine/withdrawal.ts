import { isDeepStrictEqual } from 'node:util';
import { lookUp, withValue } from '../conditions/expression.js';
import { type Step, baseId, checkpointsOf } from '../definitions/model.js';
import type { Answer } from '../runs/run-state.js';
import { newVisit } from './fans.js';
import { decidingAnswer, exitOf } from './routing.js';
import type { Turn } from './turn.js';

// A person answers about one state of the source. On another, the answer is taken back with all that it did.

/** Whether it was taken back. What something else has set since then stays. */
export function withdrawIfOutdated(turn: Turn, answer: Answer): boolean {
  const { state } = turn;
  const { checkpoint, source, effect, before } = answer;
  if (source === undefined || source === (turn.source ?? source)) return false;
  const { visit } = turn.current;
  visit.answers = visit.answers.filter((other) => other !== answer);
  if (before) {
    for (const [path, value] of Object.entries(effect?.setVariable ?? {}))
      if (isDeepStrictEqual(lookUp(state.variables, path), value))
        state.variables = withValue(state.variables, path, before.variables[path]);
    state.skipped = state.skipped.filter((id) => before.skipped.includes(id) || !effect?.skipActivities?.includes(id));
  }
  turn.record('answer_withdrawn', { checkpoint });
  turn.warnings.push(`The source changed after ${checkpoint} was asked, so its answer no longer holds.`);
  return true;
}

/** For an agent that does the steps by itself: only where no later step was there to change the source. */
export function withdrawLastWords(turn: Turn): void {
  const { visit } = turn;
  const activity = visit && !turn.state.ended ? turn.workflow.activities.get(visit.activity) : undefined;
  if (!visit || !activity) return;
  const isLastWord = ({ loops, order }: Step): boolean =>
    loops.length === 0 && !activity.allSteps.some((later) => later.order > order && later.kind === 'technique');
  const ids = checkpointsOf(activity)
    .filter(isLastWord)
    .map(({ id }) => baseId(id));
  for (const answer of visit.answers.toReversed())
    if (ids.includes(baseId(answer.checkpoint))) withdrawIfOutdated(turn, answer);
}

/** An edit to the definition may remove the exit that an answer named. The activity then begins again, and asks anew. */
export function withdrawLostExit(turn: Turn): void {
  const { visit } = turn;
  const activity = visit && !turn.state.ended ? turn.workflow.activities.get(visit.activity) : undefined;
  const answer = visit && decidingAnswer(visit.answers);
  if (!visit || !activity || !answer || exitOf(activity, answer)) return;
  Object.assign(visit, newVisit(activity.id), { answers: visit.answers.filter((other) => other !== answer) });
  turn.record('answer_withdrawn', { checkpoint: answer.checkpoint });
  turn.warnings.push(`${activity.id} no longer has the exit that the answer to ${answer.checkpoint} named.`);
}
