import { createHash } from 'node:crypto';
import { Document, isMap, isScalar, visit } from 'yaml';
import type { AgentContext } from '../runs/agent-context.entity.js';

/** Which of the things that a context has been sent are sent again: none, those of the steps, or all. */
type Resend = 'nothing' | 'steps' | 'everything';

const RESOURCE_LINK = /\[([^[\]\n]{1,200})\]\(([\w-]+\/[\w-]+(?:#[\w-]+)?)\)/g;
const SHORT = 100;

export interface Unchanged {
  delivery: 'unchanged';
  content_hash: string;
}

function hashOf(content: unknown): string {
  return createHash('sha256').update(JSON.stringify(content)).digest('hex').slice(0, 16);
}

export function unchanged(content: unknown): Unchanged {
  return { delivery: 'unchanged', content_hash: hashOf(content) };
}

/** One response to one agent. It knows what that agent holds, by content, so an edited definition is sent anew. */
export class Parcel {
  private readonly held: Set<string>;
  private packed = new Set<string>();
  private isPackingCommon = false;

  constructor(
    readonly context: AgentContext,
    private readonly resend: Resend,
    /** The run's workflow, if the agent does all of the run by itself and has not asked for everything. */
    private readonly soloIn?: string,
  ) {
    this.held = new Set(context.hashes);
  }

  get isSolo(): boolean {
    return this.soloIn !== undefined;
  }

  /** An agent that never leaves one workflow needs no prefix on that workflow's names. */
  name(ref: string): string {
    const [, workflow, rest = ref] = /^([^/:]+)(?:::|\/(?!.*\/))(.+)$/.exec(ref) ?? [];
    return workflow === this.soloIn ? rest : ref;
  }

  /** Whether to send this in full. From then on it counts as sent. */
  takes(content: unknown): boolean {
    const hash = hashOf(content);
    const trustsLedger = this.resend === 'nothing' || (this.resend === 'steps' && this.isPackingCommon);
    if (this.packed.has(hash) || (trustsLedger && this.held.has(hash))) return false;
    this.packed.add(hash);
    return true;
  }

  /** Packs what every activity shares. */
  common<Part>(pack: () => Part): Part {
    this.isPackingCommon = true;
    const part = pack();
    this.isPackingCommon = false;
    return part;
  }

  /** Packs a part if it takes at most `room` characters. If not, nothing in it counts as sent. */
  within<Part>(room: number, pack: () => Part): { part: Part; size: number } | undefined {
    const before = new Set(this.packed);
    const part = pack();
    // Measured two levels down, where it will stand.
    const size = toYaml({ in: { it: part } }).length;
    if (size <= room) return { part, size };
    this.packed = before;
    return undefined;
  }

  /** Enters the response in the agent's ledger. */
  send(whole: string): string {
    const text = this.isSolo
      ? whole.replace(RESOURCE_LINK, (_, label: string, ref: string) => link(label, this.name(ref)))
      : whole;
    this.context.hashes = [...new Set([...this.held, ...this.packed])];
    this.context.characters += text.length;
    return text;
  }
}

/** A label that only repeats a part of the ref is left out. */
function link(label: string, ref: string): string {
  return `[${ref.split(/[/#]/).includes(label.toLowerCase().replaceAll(' ', '-')) ? '' : label}](${ref})`;
}

/** Prose stands raw, and what is only a few short values takes one line. */
export function toYaml(value: object): string {
  const document = new Document(value, { aliasDuplicateObjects: false });
  const isShort = (node: unknown): boolean =>
    isScalar(node) && String(node.value).length <= SHORT && !/[\n,{[]/.test(String(node.value));
  visit(document, {
    Collection(key, node) {
      const values = isMap(node) ? node.items.map((pair) => pair.value) : node.items;
      node.flow = key !== null && values.every(isShort);
    },
  });
  return document
    .toString({ lineWidth: 0, indent: 1, indentSeq: false, flowCollectionPadding: false, blockQuote: 'literal' })
    .trimEnd();
}

/** Empty lists and maps cost tokens and say nothing. */
export function unlessEmpty<Value extends object>(value: Value): Value | undefined {
  return Object.keys(value).length > 0 ? value : undefined;
}
