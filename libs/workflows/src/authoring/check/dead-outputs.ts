import { allOf, readsOf, rootOf } from '../../conditions/expression.js';
import { placeholdersOf } from '../../conditions/templates.js';
import { workflowIdOf } from '../../definitions/layout.js';
import { META, type Step, fansOf } from '../../definitions/model.js';
import { writesOf } from '../../engine/gates.js';
import { toExpression } from '../../format/condition.schema.js';
import { type Corpus, type Flagged, at, entrySite, gateReads } from './corpus.js';
import { textReads } from './text-reads.js';

/** Outputs that are neither kept as a file, nor meant for a person, nor read by another definition. */
export function* deadOutputs(corpus: Corpus): Iterable<Flagged> {
  const readers = filesByName(readsIn(corpus));
  const mentions = filesByName(
    [...corpus.library.files]
      .filter(([file]) => !/(^|\/)README\.md$/i.test(file))
      .map(([file, text]) => [file, text.match(/\w+/g) ?? []]),
  );
  const links = linksIn(corpus);
  for (const technique of corpus.techniques) {
    const { file, home, outputs } = technique;
    const inFileNames = new Set(outputs.flatMap(({ artifact }) => placeholdersOf(artifact)).map(rootOf));
    // An unrelated workflow may use the same name for something else.
    const canRead = (other: string): boolean =>
      other !== file && ([META, workflowIdOf(other)].includes(home) || links.has(`${home} ${workflowIdOf(other)}`));
    for (const { id, artifact, audience } of outputs) {
      if (artifact !== undefined || !/^\w+$/.test(id) || inFileNames.has(id)) continue;
      if ([...(readers.get(id) ?? [])].some(canRead)) continue;
      const detail =
        (mentions.get(id)?.size ?? 0) > 1
          ? `no other definition reads the output ${id}, as an input, in a gate or as {${id}}`
          : `no other definition names the output ${id}`;
      yield {
        ...at(entrySite(technique, 'outputs', id), detail),
        alias: { kind: 'dead-output', site: file, name: id, isExcused: audience === 'human' },
      };
    }
  }
}

type Names = [file: string, names: string[]];

function readsIn(corpus: Corpus): Names[] {
  return [
    ...textReads(corpus).map(({ file, path }): Names => [file, [rootOf(path)]]),
    // Whatever a branch gives goes to its slot, which is read whole.
    ...corpus.workflows.flatMap((workflow) =>
      fansOf(workflow)
        .flat()
        .map(({ activity, over = '' }): Names => [
          workflow.site.file,
          [rootOf(over), ...writesOf(workflow.activities.get(activity)?.steps ?? [])],
        ]),
    ),
    ...corpus.techniques.map(({ file, inputs }): Names => [file, inputs.map(({ id }) => id)]),
    ...[...corpus.activities, ...corpus.unlisted].map(({ activity }): Names => [
      activity.site.file,
      [
        ...activity.allSteps.flatMap(stepReads),
        ...activity.exits.flatMap(({ when, unless }) => readsOf(allOf(when, unless))),
      ],
    ]),
  ];
}

function stepReads(step: Step): string[] {
  const { inputs = {}, outputs = {} } = step.kind === 'technique' ? step.binding : {};
  return [
    ...gateReads(step),
    ...step.actions.flatMap(({ condition }) => readsOf(condition && toExpression(condition))),
    // What a `validate` claims need not parse, since the agent judges it.
    ...step.actions.flatMap(({ action, target }) => (action === 'validate' && target?.match(/[\w.]+/g)) || []),
    ...(step.kind === 'checkpoint' ? placeholdersOf(JSON.stringify([step.message, step.options])) : []),
    ...Object.values(inputs).flatMap((value) => [String(value), ...placeholdersOf(value)]),
    ...Object.keys(outputs),
  ].map(rootOf);
}

/** Each `from to` is a pair of workflows between which variables pass. */
function linksIn(corpus: Corpus): Set<string> {
  const links = new Set<string>();
  for (const { workflow, activity } of [...corpus.activities, ...corpus.unlisted]) {
    const steps = activity.allSteps.filter((step) => step.kind === 'technique');
    for (const other of [activity.home, ...steps.flatMap(({ technique }) => technique?.home ?? [])])
      links.add(`${workflow.id} ${other}`).add(`${other} ${workflow.id}`);
    for (const child of steps.flatMap(({ binding }) => binding.inputs?.workflow_id ?? []))
      links.add(`${workflow.id} ${String(child)}`);
  }
  return links;
}

function filesByName(all: Names[]): Map<string, Set<string>> {
  const files = new Map<string, Set<string>>();
  for (const [file, names] of all)
    for (const name of names) files.set(name, (files.get(name) ?? new Set<string>()).add(file));
  return files;
}
