import { allOf, readsOf, rootOf } from '../../conditions/expression.js';
import { placeholdersOf } from '../../conditions/templates.js';
import { workflowIdOf } from '../../definitions/layout.js';
import { memo } from '../../definitions/memo.js';
import { type Activity, META, type Technique, type TechniqueStep, type Workflow } from '../../definitions/model.js';
import type { Site } from '../../definitions/problems.js';
import { inputsOf, isOptional, outputsOf } from '../../definitions/techniques.js';
import { writesOf } from '../../engine/gates.js';
import { type Corpus, type Flagged, at, gateReads, producedIn } from './corpus.js';
import { deadOutputs } from './dead-outputs.js';
import { textReads } from './text-reads.js';

/** In workflow-server's format, an agent takes these from its own context. */
const AMBIENT = ['impact_report', 'model_id', 'target_symbol'];
/** Prose uses these to mean "any name", as in `{key}`. */
const NOTATION = /^(\w|declared_id|field|id|key|name|output_id|path|placeholder|templated|token|type|value|var)$/;

/** A workflow with the activities that are judged in it, and the variables that can have a value there. */
interface Scope {
  workflow: Workflow;
  activities: Activity[];
  produced: Set<string>;
}

export function* bindingFidelity(corpus: Corpus): Iterable<Flagged> {
  // A workflow with an activity missing is missing that one's producers too.
  const scopes = corpus.workflows.filter(({ dropped }) => dropped.length === 0).map((each) => scopeOf(corpus, each));
  const ofSteps = scopes.flatMap((scope) => [...unproducedReads(scope)]);
  yield* ofSteps;
  for (const scope of scopes) yield* [...unknownKeys(corpus, scope), ...orphanInputs(scope)];
  const reported = new Set(ofSteps.map(({ alias }) => JSON.stringify(alias)));
  for (const read of undeclaredReads(corpus, scopes)) if (!reported.has(JSON.stringify(read.alias))) yield read;
  yield* deadOutputs(corpus);
}

function scopeOf({ unlisted }: Corpus, workflow: Workflow): Scope {
  const more = unlisted.filter((placed) => placed.workflow === workflow).map(({ activity }) => activity);
  return {
    workflow,
    activities: [...workflow.activities.values(), ...more],
    produced: new Set([...producedIn(workflow), ...writesOf(more.flatMap(({ steps }) => steps)), ...AMBIENT]),
  };
}

function* unproducedReads({ workflow, activities, produced }: Scope): Iterable<Flagged> {
  const unproduced = (reader: string, site: Site, paths: string[]): Flagged[] =>
    paths
      .filter((path) => !produced.has(rootOf(path)))
      .map((path) => ({
        ...at(site, `${reader} reads ${lacking(rootOf(path), workflow)}`),
        alias: { kind: 'read-resolution', site: site.file, name: path },
      }));
  // An activity that no workflow lists leaves its variables for a borrower to declare.
  for (const activity of activities.filter(({ id }) => workflow.activities.has(id))) {
    for (const { when, unless, site } of activity.exits)
      yield* unproduced(`a way out of ${activity.id}`, site, readsOf(allOf(when, unless)));
    for (const step of activity.allSteps) {
      const inputs = step.kind === 'technique' ? Object.values(step.binding.inputs ?? {}) : [];
      yield* unproduced(step.id, step.site, [...gateReads(step), ...inputs.flatMap(placeholdersOf)]);
    }
  }
}

function* unknownKeys({ library }: Corpus, scope: Scope): Iterable<Flagged> {
  for (const { activity, step, technique } of boundSteps(scope)) {
    const composed = [activity.home, technique.home].map((home) => library.techniques.compose(technique, home));
    const signature = { inputs: composed.flatMap(inputsOf), outputs: composed.flatMap(outputsOf) };
    for (const kind of ['inputs', 'outputs'] as const)
      for (const key of Object.keys(step.binding[kind] ?? {}))
        if (!signature[kind].some(({ id }) => id === key))
          yield {
            ...at(step.site, `${step.id} binds ${key}, which is not among the ${kind} of ${technique.id}`),
            alias: { kind: 'arg-conformance', site: step.site.file, name: key },
          };
  }
}

/** An input that one step binds is the caller's to give, and another step may leave it to the agent. */
function* orphanInputs(scope: Scope): Iterable<Flagged> {
  const steps = boundSteps(scope);
  const bound = new Set(
    steps.flatMap(({ step, technique }) => Object.keys(step.binding.inputs ?? {}).map((id) => `${technique.id} ${id}`)),
  );
  for (const { activity, step, technique } of steps) {
    for (const input of technique.inputs) {
      if (input.default !== undefined || scope.produced.has(input.id) || bound.has(`${technique.id} ${input.id}`))
        continue;
      const name = technique.home === activity.home ? technique.path.join('::') : technique.id;
      yield {
        ...at(step.site, `${step.id} needs the input ${lacking(input.id, scope.workflow)}`),
        alias: {
          kind: 'orphan-input',
          site: `${activity.home} :: ${name}`,
          name: input.id,
          isExcused: isOptional(input),
        },
      };
    }
  }
}

/** Prose is read by an agent, which also knows the inputs and outputs of the techniques around it. */
function* undeclaredReads(corpus: Corpus, scopes: Scope[]): Iterable<Flagged> {
  const known = memo((home) => {
    const users = scopes.filter(
      ({ workflow, activities }) => workflow.id === home || activities.some((activity) => activity.home === home),
    );
    const used = users
      .flatMap(boundSteps)
      .flatMap(({ technique }) => [technique, ...corpus.library.techniques.ancestors(technique, technique.home)]);
    const near = corpus.techniques.filter((technique) => [home, META].includes(technique.home));
    const declared = [...near, ...used].flatMap(({ inputs, outputs }) => [...inputs, ...outputs]).map(({ id }) => id);
    return users.length > 0 ? new Set([...declared, ...users.flatMap(({ produced }) => [...produced])]) : undefined;
  });
  for (const { path, isLocal, ...site } of textReads(corpus)) {
    const home = workflowIdOf(site.file);
    const name = rootOf(path);
    if (isLocal || NOTATION.test(name) || known(home)?.has(name) !== false) continue;
    yield {
      ...at(site, `the text reads {${path}}, which nothing in ${home} declares or produces`),
      alias: { kind: 'read-resolution', site: site.file, name: path },
    };
  }
}

function boundSteps({ activities }: Scope): { activity: Activity; step: TechniqueStep; technique: Technique }[] {
  return activities.flatMap((activity) =>
    activity.allSteps.flatMap((step) =>
      step.kind === 'technique' && step.technique ? { activity, step, technique: step.technique } : [],
    ),
  );
}

function lacking(name: string, { id }: Workflow): string {
  return `${name}, which nothing in ${id} declares or produces`;
}
