import { type Expression, rootOf, testsOf } from '../../conditions/expression.js';
import { parseWhen } from '../../conditions/parse-when.js';
import { placeholdersOf } from '../../conditions/templates.js';
import { type Activity, effectWrites } from '../../definitions/model.js';
import { type Composed, Techniques, inputsOf, isOptional, outputsOf } from '../../definitions/techniques.js';
import { writesOf } from '../../engine/gates.js';
import { toExpression } from '../../format/condition.schema.js';

/** What an activity's steps and exits really do with variables. */
export interface VariableUse {
  /** The paths that it needs from before it. */
  reads: Set<string>;
  /** The names of all that it looks at, its own results and its optional inputs included. */
  consumed: Set<string>;
  /** A contract may count these among its reads or not: optional inputs, and what a loop both tests and sets. */
  optional: Set<string>;
  writes: Set<string>;
  /** Those of its writes that are kept as files. */
  artifacts: Set<string>;
}

export function variableUseOf(activity: Activity, techniques: Techniques): VariableUse {
  const use: VariableUse = {
    reads: new Set(),
    consumed: new Set(),
    optional: new Set(),
    writes: new Set(),
    artifacts: new Set(),
  };
  const read = (paths: string[]): void => {
    for (const path of paths) {
      use.consumed.add(rootOf(path));
      if (!use.writes.has(rootOf(path))) use.reads.add(path);
    }
  };
  const mayRead = (names: string[]): void => {
    for (const name of names) {
      use.consumed.add(name);
      use.optional.add(name);
    }
  };
  const write = (paths: string[]): void => {
    for (const path of paths) use.writes.add(rootOf(path));
  };
  for (const step of activity.allSteps) {
    // The gate of a `while` includes its test.
    const retested = step.kind === 'loop' ? pathsOf(step.continues) : [];
    read(pathsOf(step.gate).filter((path) => !retested.includes(path)));
    if (step.kind === 'loop') {
      const [tests, set] = [[step.continues, step.breaks].flatMap(pathsOf), writesOf([step])];
      read([...tests.filter((path) => !set.has(rootOf(path))), ...(step.over ? [step.over] : [])]);
      mayRead(tests.map(rootOf).filter((name) => set.has(name)));
      write(step.writes);
    } else if (step.kind === 'checkpoint') {
      const assigned = step.options.flatMap(({ effect }) => Object.values(effect?.setVariable ?? {}));
      read([step.id, step.message, ...step.options.map(({ label }) => label), ...assigned].flatMap(placeholdersOf));
      write(effectWrites(step));
    } else if (step.kind === 'technique') {
      const { inputs = {}, outputs = {} } = step.binding;
      const composed = step.technique && techniques.compose(step.technique, activity.home);
      const given = Object.values(inputs).filter((value) => typeof value === 'string');
      read(given.flatMap((value) => (/^[\w.]+$/.test(value) ? value : placeholdersOf(value))));
      for (const input of composed ? inputsOf(composed).filter(({ id }) => !Object.hasOwn(inputs, id)) : [])
        if (isOptional(input)) mayRead([input.id]);
        else read([input.id]);
      read(composed ? proseReads(composed) : []);
      write(Object.values(outputs));
      for (const { id, artifact } of composed ? outputsOf(composed) : []) {
        write([outputs[id] ?? id]);
        if (artifact) use.artifacts.add(outputs[id] ?? id);
      }
    }
    for (const { action, target = '', message, value, condition } of step.actions) {
      read([...pathsOf(condition && toExpression(condition)), ...[message, value].flatMap(placeholdersOf)]);
      if (action === 'validate') read(claimReads(target));
      if (action === 'set') write([target]);
    }
  }
  const { rules = [], outcome = [], triggers = [] } = activity.definition;
  read(activity.exits.flatMap(({ when }) => pathsOf(when)));
  read([...[...rules, ...outcome].flatMap(placeholdersOf), ...triggers.flatMap(({ passContext = [] }) => passContext)]);
  return use;
}

function pathsOf(expression: Expression | undefined): string[] {
  return testsOf(expression).map(({ path }) => path);
}

/** One that is advice in words begins with its subject. */
function claimReads(target: string): string[] {
  const { expression, problem } = parseWhen(target);
  return problem ? (/^[\w.]+/.exec(target) ?? []) : pathsOf(expression);
}

/** A name in a technique's own signature is read as the signature says, and not for being mentioned. */
function proseReads(composed: Composed): string[] {
  const outputs = outputsOf(composed);
  const own = new Set([...inputsOf(composed), ...outputs].map(({ id }) => id));
  return [
    ...composed.protocol.flatMap(({ title, steps }) => [title, ...steps]),
    ...composed.rules.map(({ text }) => text),
    ...outputs.map(({ artifact }) => artifact),
  ]
    .flatMap(placeholdersOf)
    .map(rootOf)
    .filter((name) => !own.has(name));
}
