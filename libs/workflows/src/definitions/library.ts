import { DomainError, clip } from '@farhand/protocol';
import { WorkflowFile } from '../format/workflow.schema.js';
import { type Fragments, type Shelf, buildWorkflow } from './build-workflow.js';
import { Layout, workflowIdOf } from './layout.js';
import { memo } from './memo.js';
import { type Files, META, type Workflow } from './model.js';
import { DefinitionError, attempt } from './problems.js';
import { Resources } from './resources.js';
import { Routines } from './routines/routines.js';
import { Techniques } from './techniques.js';
import type { WorkflowHead } from './workflow-head.js';
import { YamlFile } from './yaml-file.js';

/** The definitions in one unchanging set of files. Each is parsed when it is first asked for. */
export class Library implements Shelf {
  readonly layout: Layout;
  readonly files: Files;
  readonly resources: Resources;
  readonly routines: Routines;
  readonly techniques: Techniques;
  /** Those with a workflow file, whether or not it loads. */
  readonly ids: string[];

  readonly head = memo((id: string): WorkflowHead | DefinitionError => {
    const file = this.workflowFile(id) ?? '';
    const yaml = new YamlFile(file, this.files.get(file) ?? '');
    return attempt(() => ({ id, yaml, definition: yaml.read(WorkflowFile) }));
  });

  readonly load = memo((id: string): Workflow | DefinitionError => {
    const head = this.head(id);
    return head instanceof DefinitionError ? head : attempt(() => buildWorkflow(this, head));
  });

  /** A later layer replaces a workflow whole. */
  constructor(...layers: Files[]) {
    this.layout = new Layout(...layers);
    this.files = this.layout.files;
    this.resources = new Resources(this.layout);
    this.routines = new Routines(this.layout);
    this.techniques = new Techniques(this.layout, this.resources);
    this.ids = [...new Set([...this.files.keys()].map(workflowIdOf))].filter((id) => this.workflowFile(id)).sort();
  }

  workflow(id: string): Workflow {
    if (!this.ids.includes(id)) {
      const next =
        this.ids.length > 0 ? `There are: ${clip(this.ids.join(', '), 1000)}.` : 'No definitions were found.';
      throw new DomainError('unknown_workflow', `There is no workflow ${JSON.stringify(clip(id, 80))}.`, next);
    }
    const workflow = this.load(id);
    if (workflow instanceof DefinitionError) throw workflow;
    return workflow;
  }

  /** `name` is looked for in `workflow` and then in meta, and `other::name` only there. */
  fragment<Kind extends keyof Fragments>(
    kind: Kind,
    ref: string,
    workflow: string,
  ): { name: string; body: Fragments[Kind] } | undefined {
    const [first = '', second] = ref.split('::');
    const name = second ?? first;
    for (const id of (second === undefined ? [workflow, META] : [first]).filter((place) => this.ids.includes(place))) {
      const head = this.head(id);
      if (head instanceof DefinitionError) throw head;
      const declared = (head.definition.fragments?.[kind] ?? {}) as Record<string, Fragments[Kind]>;
      const body = Object.hasOwn(declared, name) ? declared[name] : undefined;
      if (body !== undefined) return { name: `${id}::${name}`, body };
    }
    return undefined;
  }

  private workflowFile(id: string): string | undefined {
    return [`${id}/workflow.yaml`, `${id}/workflow.yml`, `${id}.yaml`, `${id}.yml`].find((file) =>
      this.files.has(file),
    );
  }
}
