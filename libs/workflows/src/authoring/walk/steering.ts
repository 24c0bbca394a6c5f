import {
  type Bag,
  type Expression,
  type Test,
  lookUp,
  rootOf,
  testsOf,
  withValue,
} from '../../conditions/expression.js';
import {
  type Activity,
  type Destination,
  TERMINAL,
  type Workflow,
  activitiesOf,
  targetsOf,
} from '../../definitions/model.js';

const MAX_OUTCOMES = 50_000;

/** Results that the work could have had: the bag as it is, then with one of the variables changed, then two, and so on. */
export function* possibleOutcomes(
  bag: Bag,
  expressions: Expression[],
  mayChange: (name: string) => boolean,
  likely: Set<string>,
  declared?: Workflow['variables'],
): Iterable<Bag> {
  const values = new Map<string, Set<unknown>>();
  for (const test of expressions.flatMap(testsOf).filter(({ path }) => mayChange(rootOf(path)))) {
    const others = (declared?.get(test.path)?.values ?? valuesFor(test)).filter(
      (value) => value !== lookUp(bag, test.path),
    );
    values.set(test.path, new Set([...(values.get(test.path) ?? []), ...others]));
  }
  const paths = [...values.keys()].sort((a, b) => Number(likely.has(rootOf(b))) - Number(likely.has(rootOf(a))));
  function* changing(count: number, from: number, base: Bag): Iterable<Bag> {
    if (count === 0) yield base;
    for (const [offset, path] of count === 0 ? [] : paths.slice(from).entries())
      for (const value of values.get(path) ?? [])
        yield* changing(count - 1, from + offset + 1, assigned(base, path, value));
  }
  let left = MAX_OUTCOMES;
  for (let count = 0; count <= paths.length; count++) {
    for (const outcome of changing(count, 0, bag)) {
      if (left-- === 0) return;
      yield outcome;
    }
  }
}

function valuesFor(test: Test): unknown[] {
  if (test.kind !== 'compare') return test.kind === 'truthy' ? [true, false] : [true, null];
  const { value = null, operator } = test;
  if (typeof value === 'number' || !operator.includes('=') || /^[<>]/.test(operator))
    return [Number(value), Number(value) + 1, Number(value) - 1];
  return [value, typeof value === 'boolean' ? !value : `not ${String(value)}`];
}

function assigned(bag: Bag, path: string, value: unknown): Bag {
  const list = /^(.+)\.length$/.exec(path)?.[1];
  return list
    ? withValue(
        bag,
        list,
        Array.from({ length: Math.min(1000, Math.max(0, Number(value) || 0)) }, (_, at) => `item-${at}`),
      )
    : withValue(bag, path, value);
}

/** The bag, with two elements made up for each list of the fan that has none. */
export function withElements(bag: Bag, destination: Destination): Bag {
  const lists = typeof destination === 'string' ? [] : destination.flatMap(({ over }) => over ?? []);
  const hasSome = (list: unknown): boolean => Array.isArray(list) && list.length > 0;
  return lists.reduce(
    (filled, over) => (hasSome(lookUp(filled, over)) ? filled : withValue(filled, over, ['first', 'second'])),
    bag,
  );
}

/** Lower is better: somewhere new, else the end, else the least trodden way towards either. */
export function costOf(workflow: Workflow, path: string[], target: Destination): number {
  if (typeof target !== 'string') return Math.min(...activitiesOf(target).map((id) => costOf(workflow, path, id)));
  const activity = workflow.activities.get(target);
  if (!activity) return target === TERMINAL ? 1 : Infinity;
  const visits = path.filter((id) => id === target).length;
  return visits === 0 ? 0 : 1 + visits + distanceToNew(workflow, path, activity) / 100;
}

function distanceToNew({ activities }: Workflow, path: string[], start: Activity): number {
  const distances = new Map([[start.id, 0]]);
  for (const [id, distance] of distances) {
    const activity = activities.get(id);
    if (!activity || !path.includes(id)) return distance;
    for (const target of targetsOf(activity)) if (!distances.has(target)) distances.set(target, distance + 1);
  }
  return 99;
}
