import { posix } from 'node:path';
import { ActivityFile, type CheckpointBody } from '../format/activity.schema.js';
import { type ActivitySource, buildActivity } from './build-activity.js';
import { bindingIn, checkGraph } from './check-graph.js';
import { Layout, workflowIdOf } from './layout.js';
import { mergeVariables } from './merge-variables.js';
import { type Activity, type Files, type SitedRef, type Workflow, baseId, checkpointsOf } from './model.js';
import { DefinitionError, type Problem, attempt } from './problems.js';
import { Routines } from './routines/routines.js';
import type { Techniques } from './techniques.js';
import type { WorkflowHead } from './workflow-head.js';
import { YamlFile } from './yaml-file.js';

const ACTIVITY_NAME = /^(\d+)-(.+)\.ya?ml$/;

export interface Fragments {
  rules: string | string[];
  checkpoints: CheckpointBody;
}

/** What a workflow is built from, beside its own file. */
export interface Shelf {
  files: Files;
  layout: Layout;
  techniques: Techniques;
  routines: Routines;
  fragment<Kind extends keyof Fragments>(
    kind: Kind,
    ref: string,
    workflow: string,
  ): { name: string; body: Fragments[Kind] } | undefined;
}

/** A local activity that does not load is dropped. Anything else that is wrong fails the workflow. */
export function buildWorkflow(library: Shelf, head: WorkflowHead): Workflow {
  const { id, yaml, definition } = head;
  const problems: Problem[] = [];
  const dropped: Problem[] = [];
  const unknownKeys = yaml.unknownKeys(definition);
  const activities = new Map<string, Activity>();
  const add = (load: () => Activity, failures: Problem[]): void => {
    const activity = attempt(load);
    if (activity instanceof DefinitionError) failures.push(...activity.problems);
    else if (!activities.has(activity.id)) activities.set(activity.id, activity);
  };

  const folder = posix.join(id, definition.activitiesDir ?? 'activities', '/');
  const local = [...library.files.keys()]
    .filter(
      (file) =>
        file.startsWith(folder) && ACTIVITY_NAME.test(file.slice(folder.length)) && !file.includes('/', folder.length),
    )
    .sort((a, b) => parseInt(a.slice(folder.length)) - parseInt(b.slice(folder.length)) || (a < b ? -1 : 1));
  for (const file of local) add(() => readActivity(library, head, file, unknownKeys), dropped);

  for (const [at, entry] of (definition.activities ?? []).entries()) {
    if (typeof entry !== 'string') {
      const siteOf: ActivitySource['siteOf'] = (...path) => yaml.site('activities', at, ...path);
      add(() => buildActivity({ ...surroundings(library, head, id, entry.id), definition: entry, siteOf }), problems);
      continue;
    }
    const borrowed = library.layout.shorten(entry.split('/')).join('/');
    const places = [folder + entry, borrowed.replace('/', '/activities/'), borrowed, `${id}/${entry}`];
    const file = places.map((place) => posix.normalize(place)).find((place) => library.files.has(place));
    if (!file) problems.push({ ...yaml.site('activities', at), detail: `there is no activity file ${entry}` });
    else if (!local.includes(file)) add(() => readActivity(library, head, file, unknownKeys), problems);
  }

  // A slip of the pen here would quietly let a model answer in a person's place.
  const checkpoints = new Set([...activities.values()].flatMap(checkpointsOf).map((step) => baseId(step.id)));
  for (const [at, name] of (definition.personCheckpoints ?? []).entries()) {
    if (checkpoints.has(baseId(name))) continue;
    problems.push(
      { ...yaml.site('personCheckpoints', at), detail: `no activity has a checkpoint ${name}` },
      ...dropped,
    );
  }

  const rules = (audience: keyof Workflow['rules']): string[] =>
    (definition.rules?.[audience] ?? []).flatMap((rule, at) => {
      if (typeof rule === 'string') return rule;
      const fragment = library.fragment('rules', rule.ref, id);
      const detail = `there is no rule fragment ${rule.ref}`;
      if (!fragment) problems.push({ ...yaml.site('rules', audience, at), detail, ofFragment: true });
      return fragment?.body ?? [];
    });
  const techniques = (audience: keyof Workflow['techniques']): SitedRef[] =>
    (definition.techniques?.[audience] ?? []).map((ref, at) => ({ ref, site: yaml.site('techniques', audience, at) }));
  const named = new Set(local.map((file) => ACTIVITY_NAME.exec(posix.basename(file))?.[2] ?? ''));
  const { variables, problems: disputes } = mergeVariables(head, [...activities.values()]);
  // An activity that failed the workflow would also show as a hole in its graph.
  if (problems.length === 0) problems.push(...checkGraph(head, activities, named));
  problems.push(...disputes);
  const workflow: Workflow = {
    ...{ id, site: yaml.site(), definition, activities, variables, dropped, unknownKeys },
    rules: { workflow: rules('workflow'), activity: rules('activity'), universal: rules('universal') },
    techniques: { workflow: techniques('workflow'), activity: techniques('activity') },
  };
  if (problems.length > 0) throw new DefinitionError(problems);
  return workflow;
}

/** Adds to `unknownKeys`. */
export function readActivity(library: Shelf, borrower: WorkflowHead, file: string, unknownKeys: Problem[]): Activity {
  const yaml = new YamlFile(file, library.files.get(file) ?? '');
  const definition = yaml.read(ActivityFile);
  unknownKeys.push(...yaml.unknownKeys(definition));
  const [, artifactPrefix, named = definition.id] = ACTIVITY_NAME.exec(posix.basename(file)) ?? [];
  if (definition.id !== named)
    throw new DefinitionError([
      { ...yaml.site('id'), detail: `its id is ${definition.id}, and its name says ${named}` },
    ]);
  return buildActivity({
    ...surroundings(library, borrower, workflowIdOf(file), definition.id),
    definition: { ...definition, artifactPrefix: artifactPrefix ?? definition.artifactPrefix },
    siteOf: (...path) => yaml.site(...path),
  });
}

function surroundings(
  library: Shelf,
  { definition }: WorkflowHead,
  home: string,
  activity: string,
): Omit<ActivitySource, 'definition' | 'siteOf'> {
  return {
    home,
    techniques: library.techniques,
    routines: library.routines,
    destinationOf: (exit) => bindingIn(definition.graph, activity, exit),
    fragment: (ref) => library.fragment('checkpoints', ref, home),
    isForPerson: (id) => definition.personCheckpoints?.map(baseId).includes(baseId(id)) ?? false,
  };
}
