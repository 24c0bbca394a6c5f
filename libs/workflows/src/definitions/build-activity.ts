import { type Expression, allOf, readsOf, rootOf } from '../conditions/expression.js';
import { parseWhen } from '../conditions/parse-when.js';
import type {
  ActivityFile,
  CheckpointBody,
  CheckpointStepFile,
  LoopStepFile,
  StepFile,
} from '../format/activity.schema.js';
import { type Condition, toExpression } from '../format/condition.schema.js';
import type { DestinationFile } from '../format/workflow.schema.js';
import { buildExits } from './build-exits.js';
import { type Activity, EVIDENCE, type LoopStep, type Step, effectWrites } from './model.js';
import { DefinitionError, type Problem, type Site } from './problems.js';
import { Routines } from './routines/routines.js';
import { Splicer } from './routines/splice.js';
import { type Techniques, outputsOf } from './techniques.js';
import type { KeyPath } from './yaml-file.js';

export interface ActivitySource {
  definition: ActivityFile;
  home: string;
  siteOf: (...path: KeyPath) => Site;
  techniques: Techniques;
  routines: Routines;
  /** Where the graph of the workflow that runs it sends an exit. */
  destinationOf: (exit: string) => DestinationFile | undefined;
  fragment: (ref: string) => { name: string; body: CheckpointBody } | undefined;
  /** Whether the workflow that runs it keeps this checkpoint for a person. */
  isForPerson: (checkpointId: string) => boolean;
}

export function buildActivity(source: ActivitySource): Activity {
  const { home, siteOf } = source;
  const splicer = new Splicer(source);
  const definition = { ...source.definition, steps: splicer.steps() };
  const builder = new StepBuilder(source, splicer.sites);
  const steps = builder.list(definition.steps ?? [], []);
  if (builder.problems.length > 0) throw new DefinitionError(builder.problems);
  const allSteps = flatten(steps);
  const unsteady = splicer.gated.flatMap((routine) => gateClosedFromWithin(routine, allSteps));
  if (unsteady.length > 0) throw new DefinitionError(unsteady);
  const keys = new Set(steps.map(({ id }) => id));
  for (const step of allSteps) {
    step.key = keys.has(step.id) ? [...step.loops, step].map(({ id }) => id).join('/') : step.id;
    keys.add(step.key);
  }

  return {
    ...{ id: definition.id, home, site: siteOf(), definition, steps, allSteps },
    ...{ routineOutputs: splicer.outputs, internals: splicer.internals },
    exits: buildExits(
      source,
      allSteps.filter((step) => step.kind === 'checkpoint'),
    ),
    techniques: (definition.techniques ?? []).map((ref, at) => ({ ref, site: siteOf('techniques', at) })),
  };
}

type Base = Omit<LoopStep, 'kind' | 'loopType' | 'steps'>;

/** Reads steps, and writes what it works out (an id, a fragment's body) back into them, for delivery. */
class StepBuilder {
  readonly problems: Problem[] = [];
  private count = 0;

  constructor(
    private readonly source: ActivitySource,
    private readonly sites: ReadonlyMap<StepFile, Site>,
  ) {}

  list(given: StepFile[], loops: LoopStep[]): Step[] {
    const ids = new Set<string>();
    return given.map((file) => {
      const step = this.step(file, loops);
      if (ids.has(step.id))
        this.problems.push({ ...step.site, detail: `two steps of one list have the id ${step.id}` });
      ids.add(step.id);
      // Elsewhere such a gate is merely false. Here that would let the run past a person or a proof.
      const problem = step.when !== undefined && holdsRunBack(step) && parseWhen(step.when).problem;
      if (problem) this.problems.push({ ...step.site, detail: `the gate of ${step.id} does not parse: ${problem}` });
      return step;
    });
  }

  private step(file: StepFile, loops: LoopStep[]): Step {
    if (file.kind === 'routine') throw new Error(`Routine step ${file.id} was not spliced.`);
    const actions = ('actions' in file && file.actions) || [];
    const base: Base = {
      ...{
        id: file.id ?? '',
        key: '',
        site: this.sites.get(file) ?? this.source.siteOf(),
        order: this.count++,
        loops,
        when: file.when,
        actions,
      },
      gate: gateOf(file.when, file.condition),
      writes: actions.flatMap(({ action, target }) => (action === 'set' && target ? [rootOf(target)] : [])),
    };
    if (file.kind === 'action') return { ...base, kind: 'action' };
    if (file.kind === 'loop') return this.loop(file, base);
    if (file.kind === 'checkpoint') return this.checkpoint(file, base);

    const { techniques, home, definition } = this.source;
    const binding = typeof file.technique === 'string' ? { name: file.technique } : file.technique;
    const technique = techniques.find(binding.name, home, definition.id);
    const outputs = technique ? outputsOf(techniques.compose(technique, home)).map(({ id }) => id) : [];
    const landed = [...outputs.filter((id) => !binding.outputs?.[id]), ...Object.values(binding.outputs ?? {})];
    file.id ??= binding.name.split('::').at(-1) ?? binding.name;
    return {
      ...base,
      kind: 'technique',
      id: file.id,
      binding,
      technique,
      writes: [...base.writes, ...landed.map(rootOf)],
    };
  }

  private loop(file: LoopStepFile, base: Base): LoopStep {
    const { loopType, variable, over, maxIterations, when } = file;
    // With no `continueWhile`, the loop's `condition` has that job.
    const [condition, test] = file.continueWhile ? [file.condition, file.continueWhile] : [undefined, file.condition];
    const loop: LoopStep = {
      ...{ ...base, kind: 'loop', loopType, variable, over, maxIterations, steps: [] },
      gate: allOf(gateOf(when, condition), loopType === 'doWhile' ? undefined : expressionOf(test)),
      continues: loopType === 'forEach' ? undefined : expressionOf(test),
      breaks: expressionOf(file.breakCondition),
      writes: variable ? [variable] : [],
    };
    loop.steps = this.list(file.steps, [...base.loops, loop]);
    return loop;
  }

  private checkpoint(file: CheckpointStepFile, base: Base): Step {
    const { kind, id, ref, when, required, ...own } = file;
    const complain = (detail: string): number =>
      this.problems.push({ ...base.site, detail: `checkpoint ${id} ${detail}`, ofFragment: ref !== undefined });
    const fragment = ref === undefined ? undefined : this.source.fragment(ref);
    if (ref === undefined) {
      if (own.message === undefined || !own.options) complain('needs a ref, or a message and options');
    } else {
      const repeated = Object.keys(own).filter((key) =>
        key === 'condition' ? fragment?.body.condition : key !== 'answeredBy',
      );
      if (!fragment) complain(`refers to ${ref}, and there is no such fragment`);
      else if (repeated.length > 0)
        complain(`takes its body from ${ref}, and may not have its own ${repeated.join(' or ')}`);
    }
    const body: CheckpointBody = { message: '', options: [], ...fragment?.body, ...own };
    if (this.source.isForPerson(id)) body.answeredBy = 'person';
    delete Object.assign(file, body).ref;
    return { ...base, ...body, kind, fragment: fragment?.name, gate: gateOf(when, body.condition) };
  }
}

/** A routine's `when` is read again at each of its steps, so an agent's output could close it before a proof or a person. */
function gateClosedFromWithin({ when, site, ids }: Splicer['gated'][number], allSteps: Step[]): Problem[] {
  const reads = readsOf(parseWhen(when).expression);
  const byAgent = (step: Step): string[] =>
    step.kind !== 'checkpoint' ? step.writes : step.answeredBy ? [] : effectWrites(step).map(rootOf);
  const steps = allSteps.filter(({ id }) => ids.includes(id));
  const writer = steps.findIndex((step) =>
    flatten([step])
      .flatMap(byAgent)
      .some((name) => reads.includes(name)),
  );
  const guard = writer < 0 ? undefined : steps.slice(writer + 1).find(holdsRunBack);
  const cause = `its when reads what ${steps[writer]?.id ?? ''} writes`;
  return guard ? [{ ...site, detail: `${cause}, which could skip ${guard.id}: use another variable` }] : [];
}

function holdsRunBack(step: Step): boolean {
  if (step.kind === 'loop') return step.steps.some(holdsRunBack);
  return step.kind === 'checkpoint'
    ? step.answeredBy === 'person'
    : step.actions.some(({ target }) => target?.includes(EVIDENCE));
}

function expressionOf(condition?: Condition): Expression | undefined {
  return condition && toExpression(condition);
}

function gateOf(when?: string, condition?: Condition): Expression | undefined {
  return allOf(when === undefined ? undefined : parseWhen(when).expression, expressionOf(condition));
}

function flatten(steps: Step[]): Step[] {
  return steps.flatMap((step) => (step.kind === 'loop' ? [step, ...flatten(step.steps)] : [step]));
}
