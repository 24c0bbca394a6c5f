import { readsOf, rootOf, testsOf } from '../../conditions/expression.js';
import { placeholdersOf } from '../../conditions/templates.js';
import { EVIDENCE, type Step, type Workflow, effectWrites, targetsOf } from '../../definitions/model.js';
import type { Problem } from '../../definitions/problems.js';
import { proofsOf, writesOf } from '../../engine/gates.js';
import { NO_EVIDENCE } from '../../format/evidence.js';
import { admits, hasType } from '../../format/variable.schema.js';
import { type Corpus, at, producedIn, templateReads } from './corpus.js';

export function* variableModel(corpus: Corpus): Iterable<Problem> {
  for (const { definition, yaml } of corpus.heads) {
    const { variables = [] } = definition;
    for (const [index, { name, type, defaultValue }] of variables.entries()) {
      const site = yaml.site('variables', index);
      if (defaultValue !== undefined && !hasType(defaultValue, type))
        yield at(site, `the default of ${name} is no ${type}`);
      if (variables.findIndex((other) => other.name === name) < index) yield at(site, `${name} is declared twice`);
    }
  }
  for (const { workflow, activity } of corpus.activities) {
    const declared = workflow.variables;
    for (const { name, type, defaultValue } of activity.definition.variables?.writes ?? [])
      if (defaultValue !== undefined && !hasType(defaultValue, type))
        yield at(activity.site, `the default of ${name} is no ${type}`);
    const gates = [
      ...activity.allSteps.flatMap((step) =>
        [step.gate, ...proofsOf(step).map(({ expression }) => expression)].map((condition) => ({
          condition,
          site: step.site,
        })),
      ),
      ...activity.exits.map(({ when, site }) => ({ condition: when, site })),
    ];
    for (const { condition, site } of gates) {
      for (const test of testsOf(condition)) {
        const { type, values, defaultValue = null } = declared.get(test.path) ?? {};
        if (test.kind === 'exists' && defaultValue !== null)
          yield at(site, `${test.path} has a default in ${workflow.id}, so it always exists`);
        if (
          test.kind === 'compare' &&
          /^[=!]=$/.test(test.operator) &&
          type &&
          test.value !== undefined &&
          !hasType(test.value, type)
        )
          yield at(site, `${test.path} is a ${type} in ${workflow.id}, and never equals ${JSON.stringify(test.value)}`);
        else if (test.kind === 'compare' && /^[=!]=$/.test(test.operator) && !admits({ values }, test.value))
          yield at(site, `${JSON.stringify(test.value)} is not among the values of ${test.path} in ${workflow.id}`);
        if (rootOf(test.path) === EVIDENCE && !Object.hasOwn(NO_EVIDENCE, test.path.slice(EVIDENCE.length + 1)))
          yield at(site, `there is no ${test.path}; ${EVIDENCE} has ${Object.keys(NO_EVIDENCE).join(', ')}`);
      }
    }
    for (const step of activity.home === workflow.id ? activity.allSteps : []) {
      const assignments =
        step.kind === 'checkpoint'
          ? step.options.flatMap(({ effect }) => Object.entries(effect?.setVariable ?? {}))
          : [];
      for (const [name, value] of assignments) {
        const type = declared.get(name)?.type;
        if (!declared.has(rootOf(name)) && !activity.internals.has(rootOf(name)))
          yield at(step.site, `${step.id} sets ${name}, which ${workflow.id} does not declare`);
        if (type && placeholdersOf(value).length === 0 && !hasType(value, type))
          yield at(step.site, `${step.id} sets the ${type} ${name} to ${JSON.stringify(value)}`);
      }
      const set = step.actions.flatMap(({ action, target = '', value }) =>
        action === 'set' ? [[target, value] as const] : [],
      );
      for (const [name, value] of [...assignments, ...set])
        if (placeholdersOf(value).length === 0 && !admits(declared.get(name) ?? {}, value))
          yield at(step.site, `${step.id} sets ${name} to ${JSON.stringify(value)}, which is not among its values`);
    }
  }
}

/** A gate on a variable that nothing sets but a later checkpoint of the same activity. */
export function* decisionOrder(corpus: Corpus): Iterable<Problem> {
  for (const { workflow, activity, item: step } of corpus.steps()) {
    const isLater = (other: Step): boolean =>
      other.order > step.order && ![step, ...step.loops].some((loop) => other.loops.some((around) => around === loop));
    const deciders = activity.allSteps.filter((other) => other.kind === 'checkpoint').filter(isLater);
    if (!step.gate || deciders.length === 0 || step.kind === 'checkpoint') continue;
    const others = [...workflow.activities.values()]
      .flatMap(({ allSteps }) => allSteps)
      .filter((other) => other.kind !== 'loop' && !deciders.some((decider) => decider === other));
    const otherwiseSet = writesOf(others);
    // On a second visit the answer of the first is there to read.
    if (comesAgain(workflow, activity.id)) continue;
    for (const name of readsOf(step.gate).filter((read) => !otherwiseSet.has(read))) {
      const decider = deciders.find((checkpoint) => effectWrites(checkpoint).includes(name));
      if (decider)
        yield at(step.site, `${step.id} is gated on ${name}, which only the later checkpoint ${decider.id} decides`);
    }
  }
}

function comesAgain({ activities }: Workflow, id: string): boolean {
  const reached = new Set([id]);
  for (const from of reached) {
    const activity = activities.get(from);
    const targets = activity ? targetsOf(activity) : [];
    if (targets.includes(id)) return true;
    for (const target of targets) reached.add(target);
  }
  return false;
}

export function* setActionValues(corpus: Corpus): Iterable<Problem> {
  for (const { workflow, item: step } of corpus.steps('technique', 'action')) {
    for (const { target, value } of step.actions.filter(({ action }) => action === 'set')) {
      if (!target) yield at(step.site, `a set action of ${step.id} has no target`);
      // A single word is likelier a literal than a variable's name.
      else if (typeof value === 'string' && /^\w+[_.][\w.]+$/.test(value) && producedIn(workflow).has(rootOf(value)))
        yield at(
          step.site,
          `${step.id} sets ${target} to the text "${value}"; for the variable's value, write "{${value}}"`,
        );
    }
  }
}

export function* selfProvisionedInput(corpus: Corpus): Iterable<Problem> {
  for (const { item: step } of corpus.steps('technique')) {
    for (const { action, target } of step.actions)
      if (action === 'set' && target && templateReads(step).includes(target))
        yield at(step.site, `an input of ${step.id} reads ${target}, which that step sets only after its technique`);
  }
}

export function* selfComposedSet(corpus: Corpus): Iterable<Problem> {
  for (const { item: step } of corpus.steps('technique', 'action')) {
    for (const { action, target, value } of step.actions)
      if (action === 'set' && target && placeholdersOf(value).includes(target) && value !== `{${target}}`)
        yield at(step.site, `${step.id} builds ${target} out of itself, so it grows each time that the step runs`);
  }
}
