import type { Activity, TechniqueStep } from '../definitions/model.js';
import type { Composed, Rule } from '../definitions/techniques.js';
import type { Turn } from '../engine/turn.js';
import type { ProtocolBlock, TechniqueInput, TechniqueOutput } from '../format/technique.schema.js';
import { UNRESOLVED, sourceOf } from './bindings.js';
import { type Parcel, unchanged, unlessEmpty } from './parcel.js';

type Entry = TechniqueInput | TechniqueOutput;
type Fields = Record<string, unknown>;

export function packRules(parcel: Parcel, rules: Rule[]): Fields {
  const sent: Record<string, string> = {};
  const held = new Set<string>();
  for (const { of, name, text } of rules) {
    if (parcel.takes([name, text])) sent[Object.hasOwn(sent, name) ? `${of}::${name}` : name] = text;
    else if (!Object.hasOwn(sent, name)) held.add(name);
  }
  return { rules: unlessEmpty(sent), rules_unchanged: unlessEmpty([...held]) };
}

/**
 * What a technique inherits is shared with its siblings. So it is sent once, under its contract's name, to which the
 * technique's own name refers from then on. `undefined` if the agent holds the whole technique.
 */
export function packTechnique(parcel: Parcel, composed: Composed, bound: string[] = []): Fields | undefined {
  if (!parcel.takes(contentOf(composed))) return undefined;
  const { technique, ancestors, inheritedInputs, inheritedOutputs, protocol, rules } = composed;
  const byContract = (pack: (contract: (typeof ancestors)[number]) => Fields | undefined): Fields | undefined =>
    unlessEmpty(
      Object.fromEntries(
        ancestors.map((contract) => [parcel.name(contract.id), pack(contract)] as const).filter(([, packed]) => packed),
      ),
    );
  // A contract's input waits, for an agent that is alone, until a technique comes that has a use for it.
  const words = new Set(JSON.stringify([technique, protocol, rules, bound]).replaceAll('\\n', ' ').match(/\w+/g));
  const isUsed = ({ id }: Entry): boolean => !parcel.isSolo || words.has(id);
  const inherited = (entries: Entry[], kind: 'inputs' | 'outputs'): Fields | undefined =>
    byContract((contract) =>
      byId(entries.filter((entry) => contract[kind].includes(entry) && parcel.takes([contract.id, kind, entry]))),
    );
  const rulesOf = (id: string): Fields =>
    packRules(
      parcel,
      rules.filter(({ of }) => of === id),
    );
  return {
    capability: technique.capability,
    inputs: byId(technique.inputs),
    inherited_inputs: inherited(inheritedInputs.filter(isUsed), 'inputs'),
    outputs: byId(technique.outputs),
    inherited_outputs: inherited(inheritedOutputs, 'outputs'),
    protocol: showProtocol(protocol),
    ...rulesOf(technique.id),
    inherited_rules: byContract(({ id }) => rulesOf(id).rules as Fields | undefined),
  };
}

export function packOrRefer(parcel: Parcel, composed: Composed, bound?: string[]): Fields {
  return {
    id: parcel.name(composed.technique.id),
    ...(packTechnique(parcel, composed, bound) ?? unchanged(contentOf(composed))),
  };
}

/** `undefined` if the step's technique does not resolve. */
export function packStep(turn: Turn, parcel: Parcel, activity: Activity, step: TechniqueStep): Fields | undefined {
  if (!step.technique) return undefined;
  const composed = turn.library.techniques.compose(step.technique, activity.home);
  // What is inherited is there for the whole group, and few of its techniques need all of it.
  const wired = [
    ...step.technique.inputs,
    ...composed.inheritedInputs.filter(({ id }) => step.binding.inputs?.[id] !== undefined),
  ];
  const sources = wired.map((input) => [input.id, sourceOf(input, step, activity, turn.bag)] as const);
  const source = unlessEmpty(Object.fromEntries(sources.filter(([, from]) => from !== undefined)));
  const { id, ...packed } = packOrRefer(parcel, composed, Object.keys(step.binding.inputs ?? {}));
  const isKnown = parcel.isSolo && id === step.binding.name;
  return { id: isKnown ? undefined : id, ...packed, source, destination: step.binding.outputs };
}

export function unresolvedInputs(turn: Turn, activity: Activity, step: TechniqueStep): string[] {
  return (step.technique?.inputs ?? [])
    .filter((input) => sourceOf(input, step, activity, turn.bag) === UNRESOLVED)
    .map(({ id }) => id);
}

function contentOf({
  technique: { id, capability, inputs, outputs },
  inheritedInputs,
  inheritedOutputs,
  protocol,
  rules,
}: Composed): unknown {
  return [id, capability, inputs, outputs, inheritedInputs, inheritedOutputs, protocol, rules];
}

/** An entry is one text, with its components under it if it has some. */
function byId(entries: Entry[]): Fields | undefined {
  const shown = entries.map(({ id, description, components, ...terms }) => {
    const notes = Object.entries<string | undefined>(terms).flatMap(([name, value]) =>
      value === undefined ? [] : `${name} \`${value}\``,
    );
    const text = [description, notes.length > 0 && `(${notes.join(', ')})`].filter(Boolean).join(' ');
    return [id, components ? [text, components] : text] as const;
  });
  return unlessEmpty(Object.fromEntries(shown));
}

function showProtocol(blocks: ProtocolBlock[]): object | undefined {
  const byTitle = new Map(blocks.map(({ title, steps }) => [title, steps.length === 1 ? steps[0] : steps]));
  if (blocks.length > 0 && byTitle.size === blocks.length && !byTitle.has(undefined)) return byTitle;
  return unlessEmpty(
    blocks.flatMap(({ title, steps }): unknown[] => (title === undefined ? steps : [{ [title]: steps }])),
  );
}
