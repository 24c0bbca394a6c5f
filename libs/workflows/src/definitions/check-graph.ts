import { rootOf } from '../conditions/expression.js';
import { parseWhen } from '../conditions/parse-when.js';
import { VariableName } from '../format/variable.schema.js';
import { type DestinationFile, WorkflowFile } from '../format/workflow.schema.js';
import {
  type Activity,
  EVIDENCE,
  type FanMember,
  MAX_BRANCHES,
  TERMINAL,
  type Workflow,
  activitiesOf,
  checkpointsOf,
  endsOf,
  slotsName,
} from './model.js';
import type { Problem } from './problems.js';
import type { WorkflowHead } from './workflow-head.js';

type Graph = NonNullable<WorkflowFile['graph']>;

/** What would leave a run with nowhere to go. `local` names the workflow's own activity files, loaded or not. */
export function* checkGraph(
  { id, yaml, definition: { graph } }: WorkflowHead,
  activities: Workflow['activities'],
  local: ReadonlySet<string>,
): Iterable<Problem> {
  for (const activity of activities.values()) {
    yield* checkExits(activity);
    // Where a borrower has no graph, each exit leads to the activity of its name.
    if (!activity.definition.exits || (!graph && activity.home !== id)) continue;
    for (const { id: exit, site } of new Map(activity.exits.map((one) => [one.id, one])).values())
      if (bindingIn(graph, activity.id, exit) === undefined)
        yield { ...site, detail: `the exit ${exit} of ${activity.id} is not bound in the graph of ${id}` };
  }
  const exists = (name: string): boolean => activities.has(name) || local.has(name);
  for (const [from, bindings] of Object.entries(graph ?? {})) {
    if (!exists(from)) yield { ...yaml.site('graph', from), detail: `graph: there is no activity ${from}` };
    const source = activities.get(from);
    // The lender may still write its ways out as transitions, which hold in place of these bindings.
    if (!source || (source.home !== id && !source.definition.exits)) continue;
    const destinations = new Map(source.definition.exits && source.exits.map((exit) => [exit.id, exit.to]));
    for (const name of Object.keys(bindings)) {
      const to = destinations.get(name);
      const faults = activitiesOf(to ?? [])
        .filter((target) => !exists(target) && to !== TERMINAL)
        .map((target) => (target === TERMINAL ? 'a branch cannot be the end' : `there is no activity ${target}`));
      if (to === undefined) faults.push(`${from} has no such exit`);
      if (Array.isArray(to)) faults.push(...fanFaults(from, to, activities));
      for (const fault of faults)
        yield { ...yaml.site('graph', from, name), detail: `graph.${from}.${name}: ${fault}` };
    }
  }
}

export function bindingIn(graph: Graph | undefined, activity: string, exit: string): DestinationFile | undefined {
  const bindings = graph && Object.hasOwn(graph, activity) ? graph[activity] : undefined;
  return bindings && Object.hasOwn(bindings, exit) ? bindings[exit] : undefined;
}

function* checkExits(activity: Activity): Iterable<Problem> {
  const { id, site, exits, definition } = activity;
  const declared = definition.exits ?? [];
  const names = new Set(exits.map((exit) => exit.id));
  if (declared.length > names.size) yield { ...site, detail: `two exits of ${id} have one id` };
  const defaults = declared.filter(({ isDefault }) => isDefault).length;
  if (declared.length > 1 && defaults !== 1)
    yield { ...site, detail: `exactly one exit of ${id} must have isDefault, and ${defaults} do` };
  for (const step of checkpointsOf(activity))
    for (const { effect: { exit } = {} } of step.options) {
      if (exit !== undefined && !names.has(exit))
        yield { ...step.site, detail: `checkpoint ${step.id} names the exit ${exit}, which ${id} does not have` };
      if (!step.answeredBy && declared.some((one) => one.id === exit && one.when?.includes(EVIDENCE))) {
        const remedy = 'give it answeredBy: person, or give the option an exit of its own';
        yield {
          ...step.site,
          detail: `checkpoint ${step.id} lets an agent take ${exit} without its evidence: ${remedy}`,
        };
      }
    }
  // Elsewhere such an exit is merely closed. Here the run would take the default, past a proof.
  for (const exit of declared) {
    const problem = exit.when?.includes(EVIDENCE) && parseWhen(exit.when).problem;
    if (problem) yield { ...site, detail: `the exit ${exit.id} does not parse: ${problem}` };
  }
}

function* fanFaults(from: string, fan: FanMember[], activities: Workflow['activities']): Iterable<string> {
  if (fan.length > MAX_BRANCHES) yield `a fan has at most ${MAX_BRANCHES} branches`;
  if (new Set(fan.map(({ activity }) => slotsName(activity))).size < fan.length)
    yield 'it names an activity twice; to run one for each element of a list, give it `over`';
  for (const member of fan) {
    const { activity: id } = member;
    const branch = activities.get(id);
    if (!branch) continue;
    if (!VariableName.safeParse(slotsName(id)).success)
      yield `the results of ${id} go to ${slotsName(id)}, so its id must be lower-case words joined by "-"`;
    if (branch.exits.length === 0) yield `the branch ${id} has no exit to a meeting point`;
    if (branch.exits.some(({ to }) => Array.isArray(to))) yield `the branch ${id} cannot open a fan of its own`;
    const [asking] = checkpointsOf(branch);
    if (asking) yield `the checkpoint ${asking.id} of ${id} would stop the other branches; ask before or after the fan`;
    if (member.over === undefined) continue;
    const written = branch.definition.variables?.writes?.map(({ name }) => name) ?? [];
    if ([rootOf(member.over), EVIDENCE, ...written].includes(member.variable))
      yield `${member.variable} holds each element, so it needs a name of its own`;
  }
  const ends = endsOf(fan, activities);
  if (ends.length > 1) yield `its branches must all lead to one activity, and they lead to ${ends.join(' and ')}`;
  else if ([TERMINAL, from, ...activitiesOf(fan)].some((id) => id === ends[0]))
    yield `its branches must meet at a further activity, and not at ${ends.join()}`;
}
