import { readsOf, rootOf } from '../../conditions/expression.js';
import { placeholdersOf } from '../../conditions/templates.js';
import { readActivity } from '../../definitions/build-workflow.js';
import { workflowIdOf } from '../../definitions/layout.js';
import type { Library } from '../../definitions/library.js';
import { Markdown } from '../../definitions/markdown.js';
import { memo } from '../../definitions/memo.js';
import { type Activity, type Step, type Technique, type Workflow, fansOf } from '../../definitions/model.js';
import { DefinitionError, type Problem, type Site, attempt } from '../../definitions/problems.js';
import type { WorkflowHead } from '../../definitions/workflow-head.js';
import { writesOf } from '../../engine/gates.js';
import { keptByServer } from '../../engine/variables.js';
import type { Alias } from './finding.js';

export type Flagged = Problem & { alias?: Alias };
export type Guard = (corpus: Corpus) => Iterable<Flagged>;

interface Placed<Item> {
  workflow: Workflow;
  activity: Activity;
  item: Item;
}

/** All of a root's definitions that load, and the problems of those that do not. */
export class Corpus {
  readonly heads: WorkflowHead[];
  readonly workflows: Workflow[];
  readonly techniques: Technique[];
  readonly failures: Problem[];
  /** Activities that are kept in a subfolder for others to borrow, and that none does. Each is with its own workflow. */
  readonly unlisted: Omit<Placed<never>, 'item'>[];
  readonly outline = memo((file) => new Markdown(this.library.files.get(file) ?? ''));

  constructor(readonly library: Library) {
    const loaded = <Loaded>(results: (Loaded | DefinitionError)[]): Loaded[] =>
      results.filter((result): result is Loaded => !(result instanceof DefinitionError));
    this.heads = loaded(library.ids.map(library.head));
    this.workflows = loaded(library.ids.map(library.load));
    this.techniques = loaded(library.techniques.allFiles().map(library.techniques.read));
    this.failures = library.ids
      .map(library.load)
      .flatMap((result) => (result instanceof DefinitionError ? result.problems : result.dropped));

    const listed = new Set(this.activities.map(({ activity }) => activity.site.file));
    const spare = [...library.files.keys()].filter(
      (file) => /\/activities\/.+\/.+\.ya?ml$/.test(file) && !listed.has(file),
    );
    this.unlisted = spare.flatMap((file) => {
      const workflow = this.workflows.find(({ id }) => id === workflowIdOf(file));
      const head = this.heads.find(({ id }) => id === workflow?.id);
      if (!workflow || !head) return [];
      return loaded([attempt(() => readActivity(library, head, file, []))]).map((activity) => ({ workflow, activity }));
    });
  }

  /** A borrowed activity comes once for each workflow that runs it. */
  get activities(): Omit<Placed<never>, 'item'>[] {
    return this.workflows.flatMap((workflow) =>
      [...workflow.activities.values()].map((activity) => ({ workflow, activity })),
    );
  }

  steps<Kind extends Step['kind']>(...kinds: Kind[]): Placed<Extract<Step, { kind: Kind }>>[] {
    const isWanted = (step: Step): step is Extract<Step, { kind: Kind }> =>
      kinds.length === 0 || kinds.includes(step.kind as Kind);
    return this.activities.flatMap((place) =>
      place.activity.allSteps.filter(isWanted).map((item) => ({ ...place, item })),
    );
  }
}

export function at(site: Site, detail: string): Problem {
  return { ...site, detail };
}

export function entrySite({ file, lines }: Technique, kind: 'inputs' | 'outputs', id: string): Site {
  return { file, line: lines.get(`${kind}.${id}`) ?? 1 };
}

/** Every variable that can have a value in a run of the workflow. */
export function producedIn(workflow: Workflow): Set<string> {
  const { variables, activities } = workflow;
  return new Set([
    ...['user_request', ...keptByServer(workflow), ...variables.keys()],
    ...fansOf(workflow)
      .flat()
      .flatMap((member) => (member.over === undefined ? [] : member.variable)),
    ...writesOf([...activities.values()].flatMap(({ steps }) => steps)),
  ]);
}

/** What decides whether a step runs, and how often. */
export function gateReads(step: Step): string[] {
  const ofLoop =
    step.kind === 'loop'
      ? [...readsOf(step.continues), ...readsOf(step.breaks), ...(step.over ? [rootOf(step.over)] : [])]
      : [];
  return [...new Set([...readsOf(step.gate), ...ofLoop])];
}

/** The variables in the templates among a step's inputs. */
export function templateReads(step: Step): string[] {
  return step.kind === 'technique'
    ? Object.values(step.binding.inputs ?? {})
        .flatMap(placeholdersOf)
        .map(rootOf)
    : [];
}
