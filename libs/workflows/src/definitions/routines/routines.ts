import { posix } from 'node:path';
import { RoutineFile } from '../../format/routine.schema.js';
import { Layout } from '../layout.js';
import { memo } from '../memo.js';
import { META } from '../model.js';
import { DefinitionError, attempt } from '../problems.js';
import { YamlFile } from '../yaml-file.js';

export interface Routine {
  yaml: YamlFile;
  definition: RoutineFile;
}

export class Routines {
  readonly read = memo((file: string): Routine | DefinitionError =>
    attempt(() => {
      const yaml = new YamlFile(file, this.layout.files.get(file) ?? '');
      const definition = yaml.read(RoutineFile);
      const named = posix.parse(file).name;
      if (definition.id === named) return { yaml, definition };
      throw new DefinitionError([
        { ...yaml.site('id'), detail: `its id is ${definition.id}, and its name says ${named}` },
      ]);
    }),
  );

  constructor(private readonly layout: Layout) {}

  allFiles(): string[] {
    return [...this.layout.files.keys()].filter((file) => /^[^/]+\/routines\/[^/]+\.ya?ml$/.test(file));
  }

  /** `name` is looked for in `workflow` and then in meta, and `other::name` only there. */
  find(ref: string, workflow: string): Routine | DefinitionError | undefined {
    const [first = '', ...rest] = this.layout.shorten(ref.split(/::|\//));
    const stems =
      rest.length > 0
        ? [`${first}/routines/${rest.join('/')}`]
        : [workflow, META].map((home) => `${home}/routines/${first}`);
    const file = stems.flatMap((stem) => [`${stem}.yaml`, `${stem}.yml`]).find((path) => this.layout.files.has(path));
    return file === undefined ? undefined : this.read(file);
  }
}
