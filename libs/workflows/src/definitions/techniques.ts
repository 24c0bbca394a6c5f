import type { ProtocolBlock, TechniqueInput, TechniqueOutput } from '../format/technique.schema.js';
import { Layout } from './layout.js';
import { memo } from './memo.js';
import { type Files, META, type Technique } from './model.js';
import { parseTechnique } from './parse-technique.js';
import { DefinitionError, attempt } from './problems.js';
import { withQualifiedRefs } from './resource-links.js';
import type { Resources } from './resources.js';

export interface Rule {
  /** The id of the technique that states it. */
  of: string;
  name: string;
  text: string;
}

/** A technique with what its root and group contracts add to it. */
export interface Composed {
  technique: Technique;
  ancestors: Technique[];
  inheritedInputs: TechniqueInput[];
  inheritedOutputs: TechniqueOutput[];
  protocol: ProtocolBlock[];
  rules: Rule[];
}

export class Techniques {
  /** The workflows that have a `techniques` folder. */
  private readonly homes: Set<string>;
  private readonly files: Files;

  readonly read = memo((file: string) => {
    const home = file.slice(0, file.indexOf('/'));
    const text = withQualifiedRefs(this.files.get(file) ?? '', home, (ref) => this.resources.has(ref));
    return attempt(() => parseTechnique(file, text));
  });

  constructor(
    private readonly layout: Layout,
    private readonly resources: Resources,
  ) {
    this.files = layout.files;
    this.homes = new Set(this.allFiles().map((file) => file.slice(0, file.indexOf('/'))));
  }

  allFiles(): string[] {
    return [...this.files.keys()].filter(
      (file) => /^[^/]+\/techniques\/.+\.md$/.test(file) && !/\/README\.md$/i.test(file),
    );
  }

  /** For a step, give its activity: a bare name is first looked for in the group of that name. */
  find(ref: string, workflow: string, activity?: string): Technique | undefined {
    return this.candidates(ref, workflow, activity).find(
      (found): found is Technique => !(found instanceof DefinitionError),
    );
  }

  /** Why `find` found nothing. */
  explainMiss(ref: string, workflow: string, activity?: string): string {
    const broken = this.candidates(ref, workflow, activity).find((found) => found instanceof DefinitionError);
    return broken ? `technique ${ref} does not load: ${broken.message}` : `there is no technique ${ref}`;
  }

  /** An entry of a `techniques` list, which may also name a rule, or the rules that share a prefix. */
  findListed(ref: string, workflow: string): Technique | Rule[] | undefined {
    const technique = this.find(ref, workflow);
    const cut = ref.lastIndexOf('::');
    if (technique || cut < 0) return technique;
    const [owner, wanted] = [ref.slice(0, cut), ref.slice(cut + 2)];
    for (const candidate of [this.find(owner, META), this.find(owner, workflow)]) {
      const rules = candidate ? rulesOf(candidate) : [];
      const exact = rules.filter(({ name }) => name === wanted);
      const found = exact.length > 0 ? exact : rules.filter(({ name }) => name.startsWith(`${wanted}-`));
      if (found.length > 0) return found;
    }
    return undefined;
  }

  /** Outermost first: the caller's root and groups. A technique from elsewhere also keeps its own groups, which declare its inputs. */
  ancestors({ home, path }: Technique, caller: string): Technique[] {
    const files = path.flatMap((_, depth) =>
      [...new Set(depth === 0 ? [caller] : [home, caller])].map((workflow) =>
        [workflow, 'techniques', ...path.slice(0, depth), 'TECHNIQUE.md'].join('/'),
      ),
    );
    return this.existing(files).filter((found): found is Technique => !(found instanceof DefinitionError));
  }

  compose(technique: Technique, caller: string): Composed {
    const ancestors = this.ancestors(technique, caller);
    const inherited = <Entry extends { id: string }>(of: (level: Technique) => Entry[]): Entry[] =>
      innermost(ancestors.flatMap(of), ({ id }) => id).filter(({ id }) => !of(technique).some((own) => own.id === id));
    const titled = (levels: Technique[], wanted: string): ProtocolBlock[] =>
      levels.flatMap(({ protocol }) => protocol.filter(({ title }) => title?.toLowerCase() === wanted));
    return {
      technique,
      ancestors,
      inheritedInputs: inherited(({ inputs }) => inputs),
      inheritedOutputs: inherited(({ outputs }) => outputs),
      protocol: [...titled(ancestors, 'initial'), ...technique.protocol, ...titled(ancestors.toReversed(), 'final')],
      rules: innermost([...ancestors, technique].flatMap(rulesOf), ({ name }) => name),
    };
  }

  private candidates(ref: string, workflow: string, activity?: string): (Technique | DefinitionError)[] {
    const [first = '', ...rest] = this.layout.shorten(ref.split(/::|\//));
    const isPrefixed = rest.length > 0 && (this.homes.has(first) || ref.startsWith(`${first}/`));
    const paths = activity !== undefined && rest.length === 0 ? [[activity, first], [first]] : [[first, ...rest]];
    const places = isPrefixed
      ? [[first, ...rest]]
      : paths.flatMap((path) => [workflow, META].map((home) => [home, ...path]));
    const stems = places.map(([home = '', ...path]) => [home, 'techniques', ...path].join('/'));
    return this.existing(stems.flatMap((stem) => [`${stem}.md`, `${stem}/TECHNIQUE.md`]));
  }

  private existing(files: string[]): (Technique | DefinitionError)[] {
    return files.filter((file) => this.files.has(file)).map(this.read);
  }
}

export function inputsOf({ technique, inheritedInputs }: Composed): TechniqueInput[] {
  return [...technique.inputs, ...inheritedInputs];
}

export function outputsOf({ technique, inheritedOutputs }: Composed): TechniqueOutput[] {
  return [...technique.outputs, ...inheritedOutputs];
}

/** Authors say so in prose as often as with a default. */
export function isOptional(input: TechniqueInput): boolean {
  return (
    input.default !== undefined ||
    /^[*_(]*optional\b|\(optional\)|\(default\b|\bdefaults to\b/i.test(input.description ?? '')
  );
}

function rulesOf({ id, rules }: Technique): Rule[] {
  return Object.entries(rules).map(([name, text]) => ({ of: id, name, text }));
}

function innermost<Entry>(entries: Entry[], keyOf: (entry: Entry) => string): Entry[] {
  return [...new Map(entries.map((entry) => [keyOf(entry), entry])).values()];
}
