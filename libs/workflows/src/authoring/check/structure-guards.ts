import { parseWhen } from '../../conditions/parse-when.js';
import { TERMINAL, activitiesOf, checkpointsOf, fansOf } from '../../definitions/model.js';
import { DefinitionError, type Problem } from '../../definitions/problems.js';
import { linkedFile } from '../../definitions/resource-links.js';
import { isOptional } from '../../definitions/techniques.js';
import { proofsOf } from '../../engine/gates.js';
import { type Corpus, type Flagged, at, entrySite } from './corpus.js';

const isWorkflowFile = ({ file }: Problem): boolean => /^[^/]+(\/workflow)?\.ya?ml$/.test(file);

export function* workflowYaml({ failures, heads, workflows }: Corpus): Iterable<Problem> {
  yield* failures.filter((problem) => isWorkflowFile(problem) && !problem.ofFragment);
  for (const { id, definition, yaml } of heads) {
    yield* yaml.unknownKeys(definition);
    if (definition.id !== id) yield at(yaml.site('id'), `its id is ${definition.id}, and it is found as ${id}`);
    const { initialActivity: first } = definition;
    const workflow = workflows.find((loaded) => loaded.id === id);
    for (const [name, bindings] of Object.entries(definition.graph ?? {})) {
      const activity = workflow?.activities.get(name);
      if (activity && !activity.definition.exits && Object.keys(bindings).length > 0)
        yield at(yaml.site('graph', name), `graph.${name} has no effect, since ${activity.site.file} has no exits`);
    }
    if (first !== undefined && workflow?.dropped.length === 0 && !workflow.activities.has(first))
      yield at(yaml.site('initialActivity'), `there is no activity ${first}`);
  }
}

export function* activities(corpus: Corpus): Iterable<Problem> {
  yield* corpus.failures.filter((problem) => !isWorkflowFile(problem) && !problem.ofFragment);
  yield* corpus.workflows.flatMap(({ unknownKeys }) => unknownKeys).filter((problem) => !isWorkflowFile(problem));
  const { routines } = corpus.library;
  for (const routine of routines.allFiles().map(routines.read))
    yield* routine instanceof DefinitionError ? routine.problems : routine.yaml.unknownKeys(routine.definition);
  for (const { workflow, activity } of corpus.activities) {
    const checkpoints = checkpointsOf(activity);
    for (const { id, site, defaultOption, options } of checkpoints) {
      if (defaultOption !== undefined && !options.some((option) => option.id === defaultOption))
        yield at(site, `the default of checkpoint ${id}, ${defaultOption}, is none of its options`);
    }
    // A borrower may have no use for some of a borrowed activity's ways out.
    if (workflow.dropped.length > 0 || activity.home !== workflow.id) continue;
    if (activity.definition.worktree && !fansOf(workflow).flatMap(activitiesOf).includes(activity.id))
      yield at(activity.site, `worktree has no effect, since ${activity.id} is not a branch of a fan`);
    const effects = checkpoints.flatMap(({ options, site }) =>
      options.flatMap(({ effect }) => (effect?.skipActivities ?? []).map((to) => ({ to, site }))),
    );
    for (const { to, site } of [...activity.exits, ...effects])
      if (typeof to === 'string' && to !== TERMINAL && !workflow.activities.has(to))
        yield at(site, `${workflow.id} has no activity ${to}`);
  }
}

export function* refs(corpus: Corpus): Iterable<Flagged> {
  const { techniques } = corpus.library;
  for (const file of techniques.allFiles()) {
    const read = techniques.read(file);
    if (read instanceof DefinitionError) yield* read.problems;
  }
  const lists = [
    ...corpus.workflows.map(({ id, techniques: listed }) => ({
      home: id,
      listed: [...listed.workflow, ...listed.activity],
    })),
    ...corpus.activities.map(({ activity }) => ({ home: activity.home, listed: activity.techniques })),
  ];
  for (const { home, listed } of lists)
    for (const { ref, site } of listed)
      if (!techniques.findListed(ref, home)) yield at(site, techniques.explainMiss(ref, home));
  for (const { activity, item: step } of corpus.steps('technique'))
    if (!step.technique)
      yield {
        ...at(step.site, techniques.explainMiss(step.binding.name, activity.home, activity.id)),
        alias: { kind: 'binding-resolution', site: step.site.file, name: step.binding.name },
      };
}

export function* fragments(corpus: Corpus): Iterable<Problem> {
  const { heads, failures, library } = corpus;
  yield* failures.filter(({ ofFragment }) => ofFragment);
  const checkpoints = corpus.steps('checkpoint').map(({ item }) => item);
  const rules = heads.flatMap(({ id, definition, yaml }) =>
    Object.entries(definition.rules ?? {}).flatMap(([audience, listed]) =>
      listed.map((rule, index) => ({ id, rule, site: yaml.site('rules', audience, index) })),
    ),
  );
  const used = {
    checkpoints: checkpoints.map(({ fragment }) => fragment),
    rules:
      failures.length > 0
        ? []
        : rules.map(({ id, rule }) => typeof rule !== 'string' && library.fragment('rules', rule.ref, id)?.name),
  };
  for (const { id, definition, yaml } of heads) {
    // What did not load may be what uses a fragment.
    for (const kind of failures.length > 0 ? [] : (['rules', 'checkpoints'] as const))
      for (const name of Object.keys(definition.fragments?.[kind] ?? {}))
        if (!used[kind].includes(`${id}::${name}`))
          yield at(yaml.site('fragments', kind, name), `nothing uses the fragment ${name}`);
    for (const [name, texts] of Object.entries(definition.fragments?.rules ?? {}))
      for (const { rule, site } of rules)
        if (typeof rule === 'string' && [texts].flat().includes(rule))
          yield at(site, `this rule repeats the fragment ${id}::${name}`);
    for (const [name, { message, options }] of Object.entries(definition.fragments?.checkpoints ?? {}))
      for (const step of checkpoints)
        if (!step.fragment && JSON.stringify([step.message, step.options]) === JSON.stringify([message, options]))
          yield at(step.site, `checkpoint ${step.id} repeats the fragment ${id}::${name}`);
  }
}

export function* whenExpression(corpus: Corpus): Iterable<Problem> {
  for (const { activity } of corpus.activities) {
    for (const { id, when } of activity.definition.exits ?? []) {
      const { problem, mixesOperators } = parseWhen(when ?? 'true');
      const { site } = activity.exits.find((exit) => exit.id === id) ?? activity;
      if (problem) yield at(site, `the exit ${id} does not parse, and so is closed: ${problem}`);
      if (mixesOperators) yield at(site, `the exit ${id} mixes && and || without parentheses`);
    }
  }
  for (const { item: step } of corpus.steps()) {
    for (const text of [
      ...(step.when === undefined ? [] : [step.when]),
      ...proofsOf(step).map(({ target }) => target),
    ]) {
      const { problem, mixesOperators } = parseWhen(text);
      if (problem) yield at(step.site, `the gate of ${step.id} does not parse, and so is false: ${problem}`);
      if (mixesOperators) yield at(step.site, `the gate of ${step.id} mixes && and || without parentheses`);
    }
  }
}

/** Links in resources are left out unless they have an anchor: a template links to files that its reader will write. */
export function* resourceAnchors({ library: { files, resources }, outline }: Corpus): Iterable<Problem> {
  for (const file of [...files.keys()].filter((name) => name.endsWith('.md')))
    for (const line of outline(file).unclosedFences())
      yield at(
        { file, line: line + 1 },
        'this code fence is never closed, so it hides the headings and links after it',
      );
  const roots = new Set([...files.keys()].map((file) => file.split('/', 1)[0]));
  for (const file of [...files.keys()].filter(
    (name) => /^[^/]+\/(techniques|resources)\/.+\.md$/.test(name) && !/\/README\.md$/i.test(name),
  )) {
    for (const { href, line } of outline(file).links()) {
      const [, path, anchor] = /^([\w./-]+\.md)?(?:#(.+))?$/.exec(href) ?? [];
      if (path === undefined && anchor === undefined) continue;
      const target = path === undefined ? file : linkedFile(file, path);
      const site = { file, line: line + 1 };
      if (files.has(target)) {
        if (anchor && !outline(target).anchored(anchor)) yield at(site, `${target} has no heading for #${anchor}`);
        continue;
      }
      const [, home, slug = ''] = /^([^/]+)\/resources\/(.+)$/.exec(target) ?? [];
      const isMeantToExist =
        home !== undefined && roots.has(home) && (anchor !== undefined || file.includes('/techniques/'));
      if (isMeantToExist && !resources.has(`${home}/${slug}${anchor ? `#${anchor}` : ''}`))
        yield at(site, `there is no resource ${target}`);
    }
  }
}

export function* activityTechniqueOverlap(corpus: Corpus): Iterable<Problem> {
  for (const { activity, item: step } of corpus.steps('technique')) {
    const listed = activity.techniques.find(
      ({ ref }) => step.technique && corpus.library.techniques.find(ref, activity.home) === step.technique,
    );
    if (listed)
      yield at(
        listed.site,
        `${listed.ref} is listed for the whole activity, and is also the technique of step ${step.id}`,
      );
  }
}

/** A group's contract may narrow what it inherits, and a technique may make an input optional. Those are overrides. */
export function* inheritedInputs({ techniques, library }: Corpus): Iterable<Problem> {
  for (const technique of techniques.filter(({ file }) => !file.endsWith('/TECHNIQUE.md'))) {
    for (const ancestor of library.techniques.ancestors(technique, technique.home)) {
      for (const input of technique.inputs) {
        if (
          isOptional(input) ||
          !ancestor.inputs.some((inherited) => inherited.id === input.id && !isOptional(inherited))
        )
          continue;
        yield at(
          entrySite(technique, 'inputs', input.id),
          `the input ${input.id} is already inherited from ${ancestor.file}`,
        );
      }
    }
  }
}
