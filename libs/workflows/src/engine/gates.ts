import { type Bag, type Expression, type Truth, allOf, evaluate, readsOf } from '../conditions/expression.js';
import { parseWhen } from '../conditions/parse-when.js';
import { type Activity, EVIDENCE, type Step, type Workflow, effectWrites, fansOf } from '../definitions/model.js';
import { toExpression } from '../format/condition.schema.js';

type IsUnknown = (name: string) => boolean;

/** A `validate` action on the session's evidence: the only kind whose inputs are never the agent's word. */
export interface Proof {
  step: Step;
  /** It holds, too, where the action's own condition does not. */
  expression: Expression;
  target: string;
  message?: string;
}

export function readsEvidence(expression: Expression | undefined): boolean {
  return readsOf(expression).includes(EVIDENCE);
}

export function proofsOf(step: Step): Proof[] {
  return step.actions.flatMap(({ action, target = '', message, condition }) => {
    if (action !== 'validate' || !target.includes(EVIDENCE)) return [];
    // One that does not parse is false, so a slip of the pen closes the gate and never opens it.
    const { expression: claim } = parseWhen(target);
    const excuse: Expression[] = condition ? [{ kind: 'not', operand: toExpression(condition) }] : [];
    return { step, target, message, expression: { kind: 'or', operands: [claim, ...excuse] } };
  });
}

/** Every expression in the activity that the server evaluates. */
function expressionsOf({ allSteps, exits }: Activity): Expression[] {
  return [
    ...allSteps.flatMap((step) => [step.gate, ...(step.kind === 'loop' ? [step.continues, step.breaks] : [])]),
    ...allSteps.flatMap(proofsOf).map(({ expression }) => expression),
    ...exits.flatMap(({ when, unless }) => [when, unless]),
  ].filter((expression) => expression !== undefined);
}

/** A branch with a worktree counts, since its verdict is evidence. */
export function needsEvidence(workflow: Workflow): boolean {
  const { activities } = workflow;
  return (
    [...activities.values()].flatMap(expressionsOf).some(readsEvidence) ||
    fansOf(workflow)
      .flat()
      .some(({ activity }) => activities.get(activity)?.definition.worktree)
  );
}

/** What doing these steps may set, with what their checkpoints may. */
export function writesOf(steps: Step[]): Set<string> {
  const of = (step: Step): string[] => [
    ...step.writes,
    ...(step.kind === 'checkpoint' ? effectWrites(step) : step.kind === 'loop' ? step.steps.flatMap(of) : []),
  ];
  return new Set(steps.flatMap(of));
}

/** Whether the step is reached: its own gate, and those of the loops around it. */
export function verdictOn(step: Step, bag: Bag, isUnknown: IsUnknown): Truth {
  // A loop's gate was read before its first pass, and what the passes set has changed since.
  const truths = step.loops.map((loop) => {
    const changing = writesOf([loop]);
    return evaluate(entryOf(loop), bag, (name) => isUnknown(name) || changing.has(name));
  });
  truths.push(evaluate(entryOf(step), bag, isUnknown));
  return truths.includes(false) ? false : truths.includes(undefined) ? undefined : true;
}

/** Before the activity's work: nothing is known that is unset, or that any of its steps may set. */
export function verdictAhead(activity: Activity, step: Step, bag: Bag): Truth {
  const written = writesOf(activity.steps);
  return verdictOn(step, bag, (name) => bag[name] === undefined || written.has(name));
}

/** On reaching a checkpoint: answers are known, and of the agent's work only what it has just `reported`. */
export function verdictHere({ allSteps }: Activity, step: Step, bag: Bag, reported: string[]): Truth {
  const worked = allSteps.filter((other) => other.order < step.order || sharesLoop(other, step));
  const written = new Set(worked.flatMap(({ writes }) => writes));
  return verdictOn(step, bag, (name) => !reported.includes(name) && (bag[name] === undefined || written.has(name)));
}

/** After the activity's work: all is reported, but what was set after the step says nothing of its gate. */
export function verdictBehind({ allSteps }: Activity, step: Step, bag: Bag): Truth {
  const later = allSteps.filter((other) => other !== step && (other.order > step.order || sharesLoop(other, step)));
  const written = new Set([...writesOf(later), ...step.writes]);
  return verdictOn(step, bag, (name) => written.has(name));
}

/** How often a step may run in one visit. */
export function boundOn({ loops }: Step): number {
  return loops.reduce((passes, { maxIterations = Infinity }) => passes * maxIterations, 1);
}

function entryOf(step: Step): Expression | undefined {
  const isOverList = step.kind === 'loop' && step.loopType === 'forEach' && step.over !== undefined;
  return allOf(step.gate, isOverList ? { kind: 'truthy', path: `${step.over ?? ''}.length` } : undefined);
}

function sharesLoop(one: Step, other: Step): boolean {
  return one.loops.length > 0 && one.loops[0] === other.loops[0];
}
