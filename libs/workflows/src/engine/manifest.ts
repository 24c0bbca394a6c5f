import { DomainError, clip } from '@farhand/protocol';
import { describe, holds } from '../conditions/expression.js';
import { type Step, baseId } from '../definitions/model.js';
import { boundOn, verdictAhead } from './gates.js';
import { type Way, decidingAnswer, exitOf } from './routing.js';
import type { Turn } from './turn.js';

interface ReportedStep {
  step_id: string;
  output?: unknown;
}

/** Holds an agent's account of an activity against its definition. A loop's steps are listed once for each pass. */
export function checkManifest(turn: Turn, manifest: ReportedStep[]): void {
  const { activity, visit } = turn.current;
  const warn = (problem: string, ids: string[]): void => {
    if (ids.length > 0) turn.warnings.push(`step_manifest ${problem}: ${[...new Set(ids)].slice(0, 30).join(', ')}.`);
  };
  const named = (id: string): Step[] => activity.allSteps.filter((step) => baseId(step.id) === baseId(id));
  const ids = manifest.map(({ step_id }) => baseId(step_id));
  const verdictOn = (step: Step): boolean | undefined => verdictAhead(activity, step, turn.bag);

  for (const id of new Set(ids)) {
    const steps = named(id);
    if (steps.length > 0 && steps.every((step) => step.kind !== 'checkpoint' && verdictOn(step) === false)) {
      const next = 'Leave it out of step_manifest, or report what the work changed in variables_changed.';
      turn.object(new DomainError('gate_closed', `Step ${id} is reported as done, and its gate is closed.`, next));
    }
    const bound = steps.reduce((passes, step) => passes + boundOn(step), 0);
    if (steps.some(({ loops }) => loops.length > 0) && ids.filter((other) => other === id).length > bound) {
      const next = 'Tell the user that the bound was passed, and report only the passes within it.';
      turn.object(new DomainError('loop_bound_reached', `Step ${id} may run at most ${bound} times.`, next));
    }
  }

  const idsOf = (steps: Step[]): string[] => steps.map(({ id }) => id);
  const listed = ids.flatMap((id) => activity.steps.find((step) => baseId(step.id) === id) ?? []);
  const undelivered = (step: Step): boolean => step.kind === 'technique' && !visit.delivered.includes(step.key);
  warn(
    'names steps that the activity does not have',
    ids.filter((id) => named(id).length === 0),
  );
  warn('leaves out', idsOf(activity.steps.filter((step) => !listed.includes(step) && verdictOn(step))));
  warn('has out of order', idsOf(listed.filter((step, at) => step.order < (listed[at - 1]?.order ?? 0))));
  warn(
    'has no output for',
    manifest.filter(({ output }) => (output ?? '') === '').map(({ step_id }) => step_id),
  );
  warn('has steps whose technique was never delivered', idsOf(ids.flatMap(named).filter(undelivered)));
}

/** Warns if the reason that the agent gives for a move is not the definition's. The move itself is judged apart. */
export function checkClaim(turn: Turn, way: Way, claim: string): void {
  const { activity, visit } = turn.current;
  const answer = decidingAnswer(visit.answers);
  const reasons = activity.exits
    .filter(({ id, takenBy }) => id === way.id && takenBy !== 'answer')
    .flatMap(({ when }) => (!when ? 'default' : holds(when, turn.bag) ? describe(when) : []));
  if (answer && exitOf(activity, answer) === way)
    reasons.push(`checkpoint:${baseId(answer.checkpoint)}:${answer.option ?? ''}`);
  if (way.id === undefined || reasons.map(spelledPlainly).includes(spelledPlainly(claim) || 'default')) return;
  const actual = [...new Set(reasons)].join(', or ') || 'none that holds';
  turn.warnings.push(
    `transition_condition says ${JSON.stringify(clip(claim, 200))}, and the definition's is: ${actual}.`,
  );
}

/** workflow-server writes conditions with AND, OR and NOT, and they are delivered here in the syntax of `when`. */
function spelledPlainly(condition: string): string {
  const words = new Map([
    ['AND', '&&'],
    ['OR', '||'],
    ['NOT', '!'],
    ['undefined', ''],
  ]);
  return condition
    .replace(/(?<![\w.])([\w.]+) notExists/g, '!$1 exists')
    .replace(/\w+/g, (word) => words.get(word) ?? word)
    .replace(/[\s()"']/g, '');
}
