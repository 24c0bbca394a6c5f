import { DomainError, clip, jsonBytes } from '@farhand/protocol';
import { isDeepStrictEqual } from 'node:util';
import { type Bag, holds, lookUp, rootOf, withValue } from '../conditions/expression.js';
import { fillValue } from '../conditions/templates.js';
import {
  CHILD_RUN,
  EVIDENCE,
  type Step,
  type Workflow,
  activitiesOf,
  checkpointsOf,
  effectWrites,
  fansOf,
  slotsName,
} from '../definitions/model.js';
import { toExpression } from '../format/condition.schema.js';
import { admits, hasType } from '../format/variable.schema.js';
import { branchesInFlight } from '../runs/position.js';
import type { Turn } from './turn.js';

const MAX_BAG_BYTES = 1024 * 1024;

export function defaultsOf({ variables }: Workflow): Bag {
  const defaulted = [...variables.values()].filter(({ defaultValue }) => defaultValue !== undefined);
  return Object.fromEntries(defaulted.map(({ name, defaultValue }) => [name, defaultValue]));
}

/** The variables that a person's answer sets. */
export function decidedByPeople({ activities }: Workflow): Set<string> {
  const theirs = [...activities.values()].flatMap(checkpointsOf).filter(({ answeredBy }) => answeredBy === 'person');
  return new Set(theirs.flatMap(effectWrites).map(rootOf));
}

/** The variables that only the server writes. */
export function keptByServer(workflow: Workflow): Set<string> {
  return new Set([EVIDENCE, CHILD_RUN, ...fansOf(workflow).flatMap(activitiesOf).map(slotsName)]);
}

/** Takes the agent's word, except for what is not the agent's to say. That holds with enforcement off, too. */
export function reportVariables(turn: Turn, reported: Bag = {}): void {
  if (Object.keys(reported).length === 0) return;
  const { bag, branch, workflow } = turn;
  const [kept, decided] = [keptByServer(workflow), decidedByPeople(workflow)];
  const taken = Object.entries(reported).filter(([path, value]) => {
    const name = rootOf(path);
    const owner =
      (kept.has(name) && !isListOfResult(turn, path)) || name === branch?.element?.variable
        ? 'the server'
        : decided.has(name) && !isAskedFor(turn, name, value) && "a person's answer";
    // A branch's result holds all that it reports, also what the run had already.
    if (isDeepStrictEqual(lookUp(bag, path), value)) return branch !== undefined && !owner;
    if (owner)
      throw new DomainError('protected_variable', `Only ${owner} sets ${name}.`, 'Leave it out and call again.');
    const { values } = workflow.variables.get(name) ?? {};
    if (!admits({ values }, path === name ? value : {})) turn.object(outsideValues(name, value, values));
    return true;
  });
  setVariables(turn, Object.fromEntries(taken));
}

/** A fan may go over a list that a branch reported, and would never open if a fault in it could not be mended. */
function isListOfResult({ branch, workflow, variables }: Turn, path: string): boolean {
  const [result] = /^\w+_outputs\.\d+\.result(?=\.)/.exec(path) ?? [];
  const isFannedOver = fansOf(workflow).some((fan) => fan.some(({ over }) => over === path));
  return !branch && isFannedOver && result !== undefined && Boolean(lookUp(variables, result));
}

/** For the variables that a run begins with, which a parent may have passed. */
export function firstOutsideValues({ variables }: Workflow, given: Bag): DomainError | undefined {
  const wrong = [...variables.values()].find((variable) => !admits(variable, lookUp(given, variable.name)));
  return wrong && outsideValues(wrong.name, given[wrong.name], wrong.values);
}

function outsideValues(name: string, value: unknown, values: string[] = []): DomainError {
  const cause = `${name} cannot be ${clip(JSON.stringify(value), 80)}.`;
  return new DomainError('invalid_arguments', cause, `Give one of: ${values.join(', ')}.`, {
    details: { legal_values: values },
  });
}

/** In a branch, they go to its own variables. */
export function setVariables(turn: Turn, changes: Bag): void {
  const { state, branch } = turn;
  const names = [...new Set(Object.keys(changes).map(rootOf))];
  if (names.length === 0) return;
  const after = Object.entries(changes).reduce((bag, [path, value]) => withValue(bag, path, value), turn.variables);
  const holder = branch ?? state;
  holder.variables = { ...holder.variables, ...Object.fromEntries(names.map((name) => [name, after[name]])) };
  if ([state, ...branchesInFlight(state)].reduce((sum, { variables }) => sum + jsonBytes(variables), 0) > MAX_BAG_BYTES)
    throw new DomainError(
      'too_large',
      "A run's variables hold at most 1 MB.",
      'Write long results to a file, and report its path.',
    );
  for (const { name, type, values } of names.flatMap((set) => turn.workflow.variables.get(set) ?? [])) {
    if (!hasType(after[name], type)) turn.warnings.push(`${name} is declared as ${type}, and was given another type.`);
    else if (!admits({ values }, after[name])) turn.warnings.push(outsideValues(name, after[name], values).explanation);
  }
  if (!branch) state.changed = [...new Set([...state.changed, ...names])];
  turn.record('variables_set', { names });
}

/** A loop over a list that was never given would be skipped in silence. */
export function requireOutputs(turn: Turn, { id, writes }: Step): void {
  const missing = [...turn.workflow.variables.values()]
    .filter(({ required, type }) => required && type === 'array')
    .filter(({ name }) => writes.includes(name) && (turn.variables[name] ?? null) === null)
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
  if (!turn.visit) return false;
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
