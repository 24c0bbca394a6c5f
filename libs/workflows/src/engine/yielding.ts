import { DomainError } from '@farhand/protocol';
import { describe } from '../conditions/expression.js';
import { fillText, placeholdersOf } from '../conditions/templates.js';
import { type CheckpointStep, baseId, checkpointsOf } from '../definitions/model.js';
import type { CheckpointBody } from '../format/activity.schema.js';
import type { Answer, OpenCheckpoint } from '../runs/run-state.js';
import { answer, ask, checkpointForAgent } from './checkpoints.js';
import { boundOn, verdictHere } from './gates.js';
import { dueProofs, owedCheckpoints, requireProofs, settles } from './obligations.js';
import type { Turn } from './turn.js';

// The checkpoint cycle of an agent that does an activity's steps by itself. `reported` names what this call reported.

export type Resolution = { option: string } | 'auto_advance' | 'condition_not_met';

/** Asks, or gives the answer that this checkpoint already has in this visit and this pass. */
export function yieldCheckpoint(
  turn: Turn,
  given: string,
  reported: string[],
  own: Partial<Pick<CheckpointBody, 'message' | 'options'>>,
): OpenCheckpoint | Answer {
  const { activity, visit } = turn.current;
  const step = declared(turn, given);
  const { message, options } = own;
  if (step && (message ?? options) !== undefined) {
    const cause = `${activity.id} declares ${baseId(given)}, with its own message and options.`;
    throw new DomainError('invalid_arguments', cause, 'Give only its id, or give your own question another id.');
  }
  const earlier = visit.answers.filter(({ checkpoint }) => baseId(checkpoint) === baseId(given));
  const id = step && step.loops.length > 0 ? passId(turn, given, earlier) : given;
  const known = earlier.find(({ checkpoint }) => checkpoint === id);
  if (known && (!step || settles(step, known))) return known;

  if (!step) {
    if (message !== undefined && options) return ask(turn, id, { message, options });
    const ids =
      checkpointsOf(activity)
        .map((checkpoint) => checkpoint.id)
        .join(', ') || 'none';
    const next = `It has: ${ids}. For a question of your own, give message and two or more options.`;
    throw new DomainError('invalid_arguments', `${activity.id} has no checkpoint ${JSON.stringify(given)}.`, next);
  }
  if (step.loops.length > 0 && !known && earlier.length >= boundOn(step)) {
    const cause = `${baseId(id)} has been asked on each of its loop's ${boundOn(step)} passes.`;
    turn.object(new DomainError('loop_bound_reached', cause, 'Leave the loop, and go on with the step after it.'));
  }
  const gate = gateOf(turn, step, reported);
  // An agent may raise a checkpoint whose `condition` is false, in order to dismiss it.
  if (gate === false && (!step.condition || step.answeredBy)) turn.object(closedGate(step));
  requireProofs(turn, dueProofs(turn, step));
  return ask(turn, id, step, gate);
}

export function resolveCheckpoint(turn: Turn, resolution: Resolution, reported: string[]): Answer {
  const { id, defaultOption, autoAdvanceMs, askedAt, gate: gateThen } = checkpointForAgent(turn);
  const step = declared(turn, id);
  const gate = (step && reported.length > 0 ? gateOf(turn, step, reported) : undefined) ?? gateThen;
  if (resolution === 'condition_not_met') {
    // One that was let through with a closed gate must have a way out, whatever kind of gate it is.
    if (!step?.condition && gate !== false)
      throw new DomainError('invalid_arguments', `${id} has no condition.`, 'Answer it with option_id.');
    if (gate)
      turn.object(new DomainError('gate_closed', `The condition of ${id} is met.`, 'Answer it with option_id.'));
    return answer(turn, undefined);
  }
  if (step && gate === false) turn.object(closedGate(step, 'Dismiss it with condition_not_met'));
  if (resolution !== 'auto_advance') return answer(turn, resolution.option);
  if (defaultOption === undefined || autoAdvanceMs === undefined)
    throw new DomainError('invalid_arguments', `${id} does not advance by itself.`, 'Answer it with option_id.');
  const left = Math.ceil((askedAt + autoAdvanceMs - turn.now) / 1000);
  if (left > 0)
    throw new DomainError(
      'checkpoint_open',
      `${id} advances by itself in ${left} s.`,
      'Wait, or answer it with option_id.',
    );
  return answer(turn, defaultOption);
}

function declared(turn: Turn, id: string): CheckpointStep | undefined {
  const all = checkpointsOf(turn.current.activity);
  const named = all.filter((step) => baseId(step.id) === baseId(id));
  // Two lists may use one id, and then a person's checkpoint must not be mistaken for the other.
  return named.find(({ answeredBy }) => answeredBy) ?? named.find((step) => step.id === id) ?? named[0];
}

/** An id that names no pass gets the number of a new one. */
function passId(turn: Turn, given: string, earlier: Answer[]): string {
  if (given.includes('#') && placeholdersOf(given).length === 0) return given;
  const taken = new Set(earlier.map(({ checkpoint }) => checkpoint));
  let id = fillText(given, turn.bag);
  for (let pass = earlier.length + 1; !id.includes('#') || id.includes('{') || taken.has(id); pass++)
    id = `${baseId(given)}#${pass}`;
  return id;
}

/** What must be answered before the activity can be left is never closed. */
function gateOf(turn: Turn, step: CheckpointStep, reported: string[]): boolean | undefined {
  const verdict = verdictHere(turn.current.activity, step, turn.bag, reported);
  return verdict === false && owedCheckpoints(turn).includes(step) ? undefined : verdict;
}

function closedGate({ id, gate, loops }: CheckpointStep, advice = 'Go on with the next step'): DomainError {
  const gates = [...loops.map((loop) => loop.gate), gate].flatMap((expression) =>
    expression ? describe(expression) : [],
  );
  const cause = `${id} is not reached: it needs ${gates.join(', and ') || 'a list to loop over'}.`;
  return new DomainError('gate_closed', cause, `${advice}, or report what the work changed in variables_changed.`);
}
