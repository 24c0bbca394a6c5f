import { DomainError, jsonBytes } from '@farhand/protocol';
import { isDeepStrictEqual } from 'node:util';
import { type Bag, holds, lookUp, rootOf, withValue } from '../conditions/expression.js';
import { fillValue } from '../conditions/templates.js';
import { CHILD_RUN, EVIDENCE, type Step, type Workflow, checkpointsOf, effectWrites } from '../definitions/model.js';
import { toExpression } from '../format/condition.schema.js';
import { hasType } from '../format/workflow.schema.js';
import type { Turn } from './turn.js';

const MAX_BAG_BYTES = 1024 * 1024;

export function defaultsOf({ definition }: Workflow): Bag {
  const defaulted = (definition.variables ?? []).filter(({ defaultValue }) => defaultValue !== undefined);
  return Object.fromEntries(defaulted.map(({ name, defaultValue }) => [name, defaultValue]));
}

/** The variables that a person's answer sets. */
export function decidedByPeople({ activities }: Workflow): Set<string> {
  const theirs = [...activities.values()].flatMap(checkpointsOf).filter(({ answeredBy }) => answeredBy === 'person');
  return new Set(theirs.flatMap(effectWrites).map(rootOf));
}

/** Takes the agent's word, except for what is not the agent's to say. That holds with enforcement off, too. */
export function reportVariables(turn: Turn, reported: Bag = {}): void {
  const changes = Object.entries(reported).filter(([path, value]) => !isDeepStrictEqual(lookUp(turn.bag, path), value));
  if (changes.length === 0) return;
  const decided = decidedByPeople(turn.workflow);
  for (const [path, value] of changes) {
    const name = rootOf(path);
    const owner = [EVIDENCE, CHILD_RUN].includes(name)
      ? 'the server'
      : decided.has(name) && !isAskedFor(turn, name, value) && "a person's answer";
    if (owner)
      throw new DomainError('protected_variable', `Only ${owner} sets ${name}.`, 'Leave it out and call again.');
  }
  setVariables(turn, Object.fromEntries(changes));
}

export function setVariables(turn: Turn, changes: Bag): void {
  const { state } = turn;
  const names = [...new Set(Object.keys(changes).map(rootOf))];
  if (names.length === 0) return;
  for (const [path, value] of Object.entries(changes)) state.variables = withValue(state.variables, path, value);
  if (jsonBytes(state.variables) > MAX_BAG_BYTES)
    throw new DomainError(
      'too_large',
      "A run's variables hold at most 1 MB.",
      'Write long results to a file, and report its path.',
    );
  for (const { name, type } of turn.workflow.definition.variables ?? []) {
    if (names.includes(name) && !hasType(state.variables[name], type))
      turn.warnings.push(`${name} is declared as ${type}, and was given another type.`);
  }
  state.changed = [...new Set([...state.changed, ...names])];
  turn.record('variables_set', { names });
}

/** A loop over a list that was never given would be skipped in silence. */
export function requireOutputs(turn: Turn, { id, writes }: Step): void {
  const missing = (turn.workflow.definition.variables ?? [])
    .filter(({ required, type }) => required && type === 'array')
    .filter(({ name }) => writes.includes(name) && (turn.state.variables[name] ?? null) === null)
    .map(({ name }) => name);
  if (missing.length === 0) return;
  const cause = `Step ${id} must give ${missing.join(' and ')}.`;
  turn.object(new DomainError('invalid_arguments', cause, 'Repeat this call with its outputs in variables.'));
}

/** What a step's `set` actions assign, where they give a value that the bag can fill in. */
export function assignmentsOf({ actions }: Step, bag: Bag): Bag {
  const assigned: Bag = {};
  for (const { action, target, value, condition } of actions) {
    const known = { ...bag, ...assigned };
    const filled = fillValue(value, known);
    if (action === 'set' && target && filled !== undefined && holds(condition && toExpression(condition), known))
      assigned[target] = filled;
  }
  return assigned;
}

/** A step may write what a person also decides, such as to clear it, but never over this visit's answer. */
function isAskedFor(turn: Turn, name: string, value: unknown): boolean {
  if (!turn.state.visit) return false;
  const { activity, visit } = turn.current;
  if (
    visit.answers.some(
      ({ person, effect }) =>
        person &&
        Object.keys(effect?.setVariable ?? {})
          .map(rootOf)
          .includes(name),
    )
  )
    return false;
  return activity.allSteps.some((step) => {
    const fixed = step.actions.find(
      (action) => action.action === 'set' && action.target === name && action.value !== undefined,
    );
    return fixed ? isDeepStrictEqual(fillValue(fixed.value, turn.bag), value) : step.writes.includes(name);
  });
}
