import { DomainError, recovery } from '@farhand/protocol';
import { holds } from '../conditions/expression.js';
import {
  type Activity,
  type CheckpointStep,
  type Step,
  TERMINAL,
  baseId,
  checkpointsOf,
} from '../definitions/model.js';
import type { Answer } from '../runs/run-state.js';
import { explainUnready } from './branches.js';
import { type Proof, proofsOf, readsEvidence, verdictBehind } from './gates.js';
import { endingAnswer } from './routing.js';
import type { Turn } from './turn.js';

/** The checkpoints that were reached and have no answer. Where the server cannot tell, a person's is owed. */
export function owedCheckpoints(turn: Turn): CheckpointStep[] {
  const { activity, visit } = turn.current;
  return reached(turn, checkpointsOf(activity)).filter((step) => {
    const verdict = verdictBehind(activity, step, turn.bag);
    const answers = visit.answers.filter(({ checkpoint }) => baseId(checkpoint) === baseId(step.id));
    const isSettled = answers.some((answer) => settles(step, answer));
    return !isSettled && (verdict ?? step.answeredBy === 'person');
  });
}

export function settles(step: CheckpointStep, answer: Answer): boolean {
  return answer.option !== undefined && (step.answeredBy === undefined || answer.person !== undefined);
}

/** The proofs of the steps that were reached, up to `before` if it is given. */
export function dueProofs(turn: Turn, before?: Step): Proof[] {
  const { activity } = turn.current;
  return reached(turn, activity.allSteps)
    .filter((step) => step.order < (before?.order ?? Infinity))
    .flatMap(proofsOf)
    .filter(({ step }) => verdictBehind(activity, step, turn.bag) !== false);
}

export function requireProofs(turn: Turn, proofs: Proof[]): void {
  for (const { step, target, message, expression } of proofs)
    if (!holds(expression, turn.bag)) turn.object(lackOfEvidence(turn, `Step ${step.id}`, target, message));
}

export function lackOfEvidence(turn: Turn, what: string, need: string, message?: string): DomainError {
  const { evidence } = turn;
  const { advice, calls } = need.includes('branches_ready') ? explainUnready(turn) : { advice: [], calls: [] };
  const details = evidence && {
    reason_codes: evidence.reasons,
    suggested_next_actions: [...evidence.calls, ...calls].map((call) => recovery(call.tool, call.arguments)),
  };
  const steps = [message ?? [], advice].flat().join(' ') || 'Run the checks, and read the diff, after your last edit.';
  const cause = `${what} needs ${need}, which does not hold on the source as it is now.`;
  return new DomainError('evidence_missing', cause, `${steps} Then repeat this call.`, { details });
}

/** Whether entering the activity leaves nothing that the server could hold the agent to. */
export function asksNothing({ allSteps, exits }: Activity): boolean {
  return (
    exits.every(({ to, when }) => to === TERMINAL && !readsEvidence(when)) &&
    !allSteps.some((step) => (step.kind === 'checkpoint' && step.answeredBy) || proofsOf(step).length > 0)
  );
}

/** An answer that names an immediate exit ends the activity. */
function reached<Kind extends Step>(turn: Turn, steps: Kind[]): Kind[] {
  const { activity, visit } = turn.current;
  const exit = baseId(endingAnswer(activity, visit.answers)?.checkpoint ?? '');
  const last = checkpointsOf(activity).find(({ id }) => baseId(id) === exit)?.order ?? Infinity;
  return steps.filter(({ order }) => order <= last);
}
