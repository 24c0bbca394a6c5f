import { rootOf } from '../../conditions/expression.js';
import { ActivityFile, type Binding, type RoutineStepFile, StepFile } from '../../format/activity.schema.js';
import { RoutineFile } from '../../format/routine.schema.js';
import { Variable } from '../../format/variable.schema.js';
import { DefinitionError, type Site } from '../problems.js';
import { Techniques, inputsOf, outputsOf } from '../techniques.js';
import type { KeyPath } from '../yaml-file.js';
import { type Meaning, Renaming } from './renaming.js';
import { type Routine, Routines } from './routines.js';

/** Routines that each use the next twice would otherwise grow without bound. */
const MAX_SPLICED_CHARACTERS = 500_000;
/** The longest that a tool takes. */
const MAX_ID_LENGTH = 200;

interface Host {
  definition: ActivityFile;
  home: string;
  siteOf: (...path: KeyPath) => Site;
  techniques: Techniques;
  routines: Routines;
}

/** Where a list of steps is written, and where it is going. */
interface Scope {
  siteOf: (...path: KeyPath) => Site;
  /** The routines that are being spliced, outermost first. */
  within: Routine[];
  renaming?: Renaming;
  /** For the ids of its steps. */
  prefix: string;
  /** The ids of the loops and routine steps around it. */
  around: string[];
}

/** Replaces each of an activity's routine steps by the routine's own steps. */
export class Splicer {
  /** Where each of the resulting steps is written. */
  readonly sites = new Map<StepFile, Site>();
  readonly outputs: Variable[] = [];
  readonly internals = new Set<string>();
  /** The routine steps that have a `when`, with the ids of the steps that replace each. */
  readonly gated: { when: string; site: Site; ids: string[] }[] = [];
  private room = MAX_SPLICED_CHARACTERS;

  constructor(private readonly host: Host) {}

  /** The steps share nothing with the files that they came from. */
  steps(): StepFile[] | undefined {
    const { definition, siteOf } = this.host;
    const scope: Scope = { siteOf: (...path) => siteOf('steps', ...path), within: [], prefix: '', around: [] };
    return definition.steps && this.list(definition.steps, scope);
  }

  private list(given: StepFile[], scope: Scope): StepFile[] {
    return given.flatMap((written, at) => {
      const site = scope.siteOf(at);
      const step = this.copy(written, scope, site);
      const around = [...scope.around, written.id ?? ''];
      if (step.kind === 'routine') return this.splice(step, { ...scope, around }, site);
      if (step.kind === 'loop' && written.kind === 'loop') {
        const siteOf = (...path: KeyPath): Site => scope.siteOf(at, 'steps', ...path);
        step.steps = this.list(written.steps, { ...scope, siteOf, around, prefix: scope.prefix && `${step.id}.` });
      }
      this.sites.set(step, site);
      return step;
    });
  }

  private copy(written: StepFile, { renaming, prefix }: Scope, site: Site): StepFile {
    const head = written.kind === 'loop' ? { ...written, steps: [] } : written;
    if (!renaming) return structuredClone(head);
    const step = renaming.step(head);
    if (step.kind === 'technique') {
      const binding = this.bind(
        typeof step.technique === 'string' ? { name: step.technique } : step.technique,
        renaming,
      );
      step.technique = (binding.inputs ?? binding.outputs) ? binding : binding.name;
      step.id ??= binding.name.split('::').at(-1);
    }
    step.id = prefix + (step.id ?? '');
    if (step.id.length > MAX_ID_LENGTH)
      throw fault(site, `with its prefixes, its id is over ${MAX_ID_LENGTH} characters`);
    // This also leaves out the keys that renaming left undefined.
    const json = JSON.stringify(step);
    this.spend(json.length);
    return JSON.parse(json) as StepFile;
  }

  private bind(given: Binding, renaming: Renaming): Binding {
    const { techniques, home, definition } = this.host;
    const meaning = renaming.meanings.get(given.name);
    const name = meaning && 'literal' in meaning ? String(meaning.literal) : given.name;
    const technique = techniques.find(name, home, definition.id);
    const composed = technique && techniques.compose(technique, home);
    const ids = (entries: { id: string }[] = []): string[] => entries.map(({ id }) => id);
    return renaming.binding(
      { ...given, name },
      { inputs: ids(composed && inputsOf(composed)), outputs: ids(composed && outputsOf(composed)) },
    );
  }

  private splice(step: RoutineStepFile, outer: Scope, site: Site): StepFile[] {
    const routine = this.host.routines.find(step.routine, this.host.home);
    if (!routine) throw fault(site, `there is no routine ${step.routine}`);
    if (routine instanceof DefinitionError) throw routine;
    const within = [...outer.within, routine];
    if (outer.within.includes(routine))
      throw fault(
        site,
        `routines use each other in a cycle: ${within.map(({ definition }) => definition.id).join(', ')}`,
      );
    const steps = this.list(routine.definition.steps, {
      siteOf: (...path) => routine.yaml.site('steps', ...path),
      renaming: new Renaming(this.meanings(step, routine.definition, outer, site), (size) => this.spend(size)),
      ...{ within, prefix: `${step.id}.`, around: outer.around },
    });
    if (step.when !== undefined) this.gated.push({ when: step.when, site, ids: steps.map(({ id = '' }) => id) });
    for (const inner of steps) {
      this.spend(step.when?.length ?? 0);
      if (step.when !== undefined)
        inner.when = inner.when === undefined ? step.when : `(${step.when}) && (${inner.when})`;
      if (step.required === false) inner.required = false;
    }
    return steps;
  }

  private meanings(step: RoutineStepFile, routine: RoutineFile, outer: Scope, site: Site): Map<string, Meaning> {
    const { id: name, inputs = [], outputs = [], internals = [] } = routine;
    const [given, bound] = [new Map(Object.entries(step.with ?? {})), new Map(Object.entries(step.outputs ?? {}))];
    for (const [kind, used, declared] of [
      ['input', given, inputs],
      ['output', bound, outputs],
    ] as const) {
      const known = declared.map(({ id }) => id);
      const stray = [...used.keys()].find((key) => !known.includes(key));
      if (stray !== undefined)
        throw fault(site, `routine ${name} has no ${kind} ${stray}; it has ${known.join(', ') || 'none'}`);
    }
    const meanings = new Map<string, Meaning>();
    for (const { id, kind, default: fallback } of inputs) {
      const value = given.get(id) ?? fallback;
      const [, path] = /^\{([A-Za-z_][\w.]*)\}$/.exec(String(value)) ?? [];
      const meaning = value === undefined ? outer.renaming?.meanings.get(id) : path ? { path } : { literal: value };
      if (kind === 'technique' && !(meaning && 'literal' in meaning))
        throw fault(site, `the input ${id} of routine ${name} needs the name of a technique`);
      if (meaning) meanings.set(id, meaning);
    }
    const keep = (id: string): void => {
      const path = [this.host.definition.id, ...outer.around, id].join('_').replace(/\W/g, '_').replace(/^\d/, '_$&');
      this.internals.add(path);
      meanings.set(id, { path });
    };
    for (const { id, optional, ...terms } of outputs) {
      const path = bound.get(id);
      if (path === undefined) {
        if (!optional) throw fault(site, `the output ${id} of routine ${name} is not bound`);
        keep(id);
        continue;
      }
      meanings.set(id, { path });
      if (path === rootOf(path) && !this.internals.has(path)) this.outputs.push({ name: path, ...terms });
    }
    for (const { id } of internals) keep(id);
    return meanings;
  }

  private spend(characters: number): void {
    if ((this.room -= characters) < 0)
      throw fault(
        this.host.siteOf('steps'),
        `its routines come to over ${MAX_SPLICED_CHARACTERS} characters: split it`,
      );
  }
}

function fault(site: Site, detail: string): DefinitionError {
  return new DefinitionError([{ ...site, detail }]);
}
