import { readsOf, rootOf } from '../../conditions/expression.js';
import { placeholdersOf } from '../../conditions/templates.js';
import { Library } from '../../definitions/library.js';
import { memo } from '../../definitions/memo.js';
import {
  type Activity,
  CHILD_RUN,
  EVIDENCE,
  type FanMember,
  META,
  type Workflow,
  activitiesOf,
  endsOf,
  fansOf,
  slotsName,
  targetsOf,
} from '../../definitions/model.js';
import type { Problem } from '../../definitions/problems.js';
import { Corpus, at } from './corpus.js';
import { type VariableUse, variableUseOf } from './variable-use.js';

/** The run has these without any declaration. */
const GIVEN = ['user_request', EVIDENCE, CHILD_RUN];

/** Holds each activity to its `variables`, in each workflow that runs it. A workflow from before contracts has none to keep. */
export function* activityVariables({ workflows, library, techniques }: Corpus): Iterable<Problem> {
  // The orchestrator reads the same variables, from outside the graph.
  const forEngine = [
    ...techniques
      .filter(({ id }) => id.startsWith(`${META}::workflow-engine`))
      .flatMap(({ inputs }) => inputs.map(({ id }) => id)),
    ...[...(workflows.find(({ id }) => id === META)?.activities.values() ?? [])].flatMap(declaredReads),
  ];
  for (const workflow of workflows) {
    const hasContracts = [...workflow.activities.values()].some(
      ({ definition, home }) => definition.variables && (home === workflow.id || workflow.definition.graph),
    );
    // A workflow with an activity missing is missing that one's reads and writes too.
    if (hasContracts && workflow.dropped.length === 0) yield* new Contracts(workflow, library, forEngine).findings();
  }
}

function declaredReads({ definition }: Activity): string[] {
  return definition.variables?.reads ?? [];
}

function declaredWrites({ definition }: Activity): string[] {
  return definition.variables?.writes?.map(({ name }) => name) ?? [];
}

class Contracts {
  private readonly uses: Map<Activity, VariableUse>;
  private readonly members: FanMember[];
  /** What the workflow's own file declares holds for the whole run. */
  private readonly owned: Set<string>;
  /** A step's result that no contract names is its own affair. */
  private readonly named: Set<string>;
  private readonly written: Set<string>;
  private readonly consumed: Set<string>;
  private readonly readByAll: Set<string>;

  constructor(
    private readonly workflow: Workflow,
    { techniques, files }: Library,
    forEngine: string[],
  ) {
    const activities = [...workflow.activities.values()];
    this.uses = new Map(activities.map((activity) => [activity, variableUseOf(activity, techniques)]));
    this.members = fansOf(workflow).flat();
    this.owned = new Set([...GIVEN, ...(workflow.definition.variables ?? []).map(({ name }) => name)]);
    this.written = new Set(activities.flatMap((activity) => this.leftBy(activity)));
    this.named = new Set([
      ...this.owned,
      ...this.written,
      ...activities.flatMap(declaredReads),
      ...activities.flatMap(declaredWrites),
    ]);
    for (const name of GIVEN) this.named.delete(name);
    this.readByAll = new Set([...forEngine, ...placeholdersOf(files.get(workflow.site.file)).map(rootOf)]);
    this.consumed = new Set([
      ...activities.flatMap(declaredReads),
      ...[...this.uses.values()].flatMap(({ consumed }) => [...consumed]),
      ...this.members.flatMap(({ over }) => (over === undefined ? [] : rootOf(over))),
    ]);
  }

  *findings(): Iterable<Problem> {
    for (const [activity, use] of this.uses) {
      const where = activity.home === this.workflow.id ? activity.id : `${activity.id}, in ${this.workflow.id},`;
      for (const [kind, fault] of [
        ...this.departures(activity, use),
        ...this.readFaults(activity, use),
        ...this.unread(activity, use),
      ])
        yield at(activity.site, `${kind}: ${where} ${fault}`);
    }
  }

  /** Between its contract and its steps. */
  private *departures(activity: Activity, use: VariableUse): Iterable<[string, string]> {
    const sides = [
      ['reads', declaredReads(activity), new Set([...use.reads].map(rootOf))],
      ['writes', declaredWrites(activity), use.writes],
    ] as const;
    const optional = [...this.listsOf(activity), ...use.optional];
    for (const [side, declared, actual] of sides) {
      for (const name of actual)
        if (this.named.has(name) && !declared.includes(name))
          yield ['undeclared-use', `${side} ${name}, which is not in its variables.${side}`];
      for (const name of declared)
        if (!actual.has(name) && !(side === 'reads' && optional.includes(name)))
          yield ['unused-declaration', `has ${name} in variables.${side}, and no step or exit ${side} it`];
    }
  }

  private *readFaults(activity: Activity, use: VariableUse): Iterable<[string, string]> {
    const { id, variables } = this.workflow;
    const elements = this.members.flatMap((member) =>
      member.activity === activity.id && member.over !== undefined ? member.variable : [],
    );
    const routing = new Set(activity.exits.flatMap(({ when }) => readsOf(when)));
    for (const name of new Set([...declaredReads(activity), ...this.listsOf(activity)])) {
      if (this.owned.has(name) || elements.includes(name)) continue;
      if (!this.written.has(name)) yield ['unwritten-read', `reads ${name}, which nothing in ${id} writes for it`];
      else if (variables.get(name)?.defaultValue === undefined && this.reachedWithout(name).has(activity.id))
        yield ['unreachable-read', `reads ${name} on a path where nothing has written it yet`];
      else if (routing.has(name) && this.isStaleOnReturn(activity, name))
        yield ['unreachable-read', `chooses its exit by ${name} on a cycle where nothing writes it again`];
    }
    for (const path of use.reads) {
      const [name, slot = '0', field, result] = path.split('.');
      const branch = this.workflow.activities.get(
        this.members.find((member) => slotsName(member.activity) === name)?.activity ?? '',
      );
      if (!branch || slot === 'length') continue;
      if (!/^\d+$/.test(slot))
        yield ['unwritten-read', `reads ${path}; a branch's results are at ${name ?? ''}.0.result`];
      else if (field === 'result' && result !== undefined && !declaredWrites(branch).includes(result))
        yield ['unwritten-read', `reads ${path}, and ${branch.id} does not write ${result}`];
    }
  }

  private *unread(activity: Activity, use: VariableUse): Iterable<[string, string]> {
    const isBranch = this.isBranch(activity);
    for (const name of declaredWrites(activity)) {
      const isRead = isBranch
        ? use.consumed.has(name) || this.consumed.has(slotsName(activity.id))
        : this.consumed.has(name);
      if (!isRead && !use.artifacts.has(name) && !this.readByAll.has(name))
        yield ['unread-write', `writes ${name}, which nothing in ${this.workflow.id} reads`];
    }
  }

  private isBranch({ id }: Activity): boolean {
    return this.members.some(({ activity }) => activity === id);
  }

  /** The variables that the graph reads to open its branches. */
  private listsOf({ id }: Activity): string[] {
    return this.members.flatMap(({ activity, over }) => (activity === id && over !== undefined ? rootOf(over) : []));
  }

  /** A branch leaves its slots, and none of its own names. */
  private leftBy(activity: Activity): string[] {
    return this.isBranch(activity) ? [slotsName(activity.id)] : declaredWrites(activity);
  }

  /** The activities that a run can enter before anything has written the variable. */
  private readonly reachedWithout = memo((name) => {
    const { definition, activities } = this.workflow;
    const reached = new Set(definition.initialActivity === undefined ? [] : [definition.initialActivity]);
    for (const id of reached) {
      const activity = activities.get(id);
      if (!activity || this.isBranch(activity) || declaredWrites(activity).includes(name)) continue;
      for (const { to } of activity.exits) {
        // All of a fan's branches run, so what one of them leaves is there at the meeting point.
        const meeting =
          typeof to === 'string' || activitiesOf(to).map(slotsName).includes(name) ? [] : endsOf(to, activities);
        for (const next of [...activitiesOf(to), ...meeting]) reached.add(next);
      }
    }
    return reached;
  });

  private readonly after = memo((start) => {
    const next = (id: string): string[] => {
      const activity = this.workflow.activities.get(id);
      return activity ? targetsOf(activity) : [];
    };
    const reached = new Set(next(start));
    for (const id of reached) for (const target of next(id)) reached.add(target);
    return reached;
  });

  private isStaleOnReturn({ id }: Activity, name: string): boolean {
    const isOnCycle = (other: Activity): boolean => this.after(id).has(other.id) && this.after(other.id).has(id);
    return (
      this.after(id).has(id) &&
      ![...this.uses.keys()].some((other) => this.leftBy(other).includes(name) && isOnCycle(other))
    );
  }
}
