import { type Bag, lookUp, rootOf } from '../conditions/expression.js';
import { fillText, placeholdersOf } from '../conditions/templates.js';
import type { Step } from '../definitions/model.js';
import type { Turn } from '../engine/turn.js';
import { assignmentsOf } from '../engine/variables.js';
import { listedFor } from './pack-activity.js';
import { packBundle, packPlainRules } from './pack-bundle.js';
import { linkedResources } from './pack-resources.js';
import { packStep } from './pack-techniques.js';
import { type Parcel, toYaml, unlessEmpty } from './parcel.js';

const MAX_VALUE_CHARS = 2000;

/** As many of the steps as fit in `budget` characters, and always the first, with whatever they need that is new. */
export function packSteps(turn: Turn, parcel: Parcel, due: Step[], budget: number): { ids: string[]; text: string } {
  const { library, workflow } = turn;
  const { activity } = turn.current;
  const { description, outcome, rules = [], triggers } = activity.definition;
  const about = { description, outcome, triggers };
  const { workflow: forWorkflow, universal, activity: forWorkers } = workflow.rules;
  const listed = [
    ...workflow.techniques.workflow.map(({ ref }) => ({ ref, home: workflow.id })),
    ...listedFor(workflow, activity),
  ];
  const head = {
    ...(parcel.takes(about) && about),
    workflow_rules: packPlainRules(parcel, [...universal, ...forWorkflow, ...forWorkers, ...rules]),
    ...packBundle(parcel, library, listed),
  };

  let room = budget - toYaml(head).length;
  const steps = new Map<string, object>();
  let { bag } = turn;
  for (const step of due) {
    const packed = parcel.within(steps.size === 0 ? Infinity : room, () => packOne(turn, parcel, step, bag));
    if (!packed) break;
    bag = bagAfter(step, bag);
    steps.set(step.id, packed.part);
    room -= packed.size;
  }
  const body = { ...head, steps: [...steps.values()] };
  const resource_refs = unlessEmpty(linkedResources(library, toYaml(body)));
  return { ids: [...steps.keys()], text: parcel.send(toYaml({ ...body, resource_refs })) };
}

/** The steps that are handed out with it must not be given a value that it is about to replace. */
function bagAfter(step: Step, bag: Bag): Bag {
  const known = { ...bag, ...Object.fromEntries(step.writes.map((name) => [name, undefined])) };
  return { ...known, ...assignmentsOf(step, known) };
}

/** The agent does not hold the variables here, so a step comes with the values that it reads. */
function packOne(turn: Turn, parcel: Parcel, step: Step, bag: Bag): object {
  const actions = step.actions.map((action) => ({
    ...action,
    message: action.message && fillText(action.message, bag),
  }));
  if (step.kind !== 'technique')
    return { id: step.id, actions: unlessEmpty(actions), values: valuesOf(bag, itemsOf(turn, step)) };
  const { activity } = turn.current;
  const { name, inputs = {} } = step.binding;
  const given = Object.values(inputs).flatMap((value) =>
    typeof value === 'string' ? [value, ...placeholdersOf(value)] : [],
  );
  const own = (step.technique?.inputs ?? []).map(({ id }) => id).filter((id) => !Object.hasOwn(inputs, id));
  return {
    id: step.id,
    technique:
      packStep(turn, parcel, activity, step) ?? turn.library.techniques.explainMiss(name, activity.home, activity.id),
    inputs: unlessEmpty(inputs),
    values: valuesOf(bag, [...itemsOf(turn, step), ...own, ...given.map(rootOf)]),
    actions: unlessEmpty(actions),
  };
}

/** The variables that say which element of a list the step is about. */
function itemsOf({ branch }: Turn, { loops }: Step): string[] {
  return [branch?.element, ...loops].flatMap((each) => each?.variable ?? []);
}

function valuesOf(bag: Bag, names: string[]): Bag | undefined {
  const values = names.flatMap((name) => {
    const value = lookUp(bag, name);
    if (value === undefined) return [];
    return [
      [
        name,
        JSON.stringify(value).length > MAX_VALUE_CHARS ? `(long: fetch it with variable: "${name}")` : value,
      ] as const,
    ];
  });
  return unlessEmpty(Object.fromEntries(values));
}
