import type { Stats } from 'node:fs';
import { appendFile, readFile } from 'node:fs/promises';
import { ifMissing } from '../../files/file-errors.js';
import { writeWhole } from '../../files/write-whole.js';

const FORMAT = 1;
const SPARE_ENTRIES = 2000;

/** Each has a limit of its own, so that data cannot crowd out source or history. */
export type Share = 'source' | 'git' | 'ignored';

/** What a path held when it was last looked at. A `ctimeMs` of 0 has it looked at again. */
export interface Node extends Pick<Stats, 'ino' | 'size' | 'mtimeMs' | 'ctimeMs' | 'mode'> {
  /** From the project's root, which is itself empty. */
  path: string;
  kind: 'file' | 'link' | 'folder';
  share: Share;
  /** The Git directory that it lies in, or is. */
  repo?: string;
  /** Why it is not looked into. */
  skipped?: 'cache' | 'crowded' | 'misspelt';
  /** The name of its content. */
  id?: string;
  /** Set if there is no copy: the file has a second name in the store, or nothing at all. */
  unread?: 'linked' | 'unkept';
  children?: Map<string, Node>;
}

/** One line of the file. A string among its entries is a path that went. */
interface Batch {
  format: number;
  outside: string[];
  entries: (Node | string)[];
}

/** A project's paths as last seen, and the file that carries them over a restart. */
export class Tree {
  /** Holds the project's root, and the Git directories outside it. */
  readonly roots = new Map<string, Node>();
  outside: string[] = [];
  size = 0;
  readonly copiedBytes: Record<Share, number> = { source: 0, git: 0, ignored: 0 };
  /** The nodes that are skipped or unread. */
  readonly exceptions = new Set<Node>();
  private unsaved: Batch['entries'] = [];
  private savedEntries = Infinity;

  constructor(private readonly file: string) {}

  async load(): Promise<void> {
    const lines = (await readFile(this.file, 'utf8').catch(ifMissing))?.split('\n') ?? [];
    // A last line without its ending was cut short. The file is then written anew, since nothing can follow it.
    const isWhole = lines.pop() === '';
    const batches = lines.map(parseBatch);
    if (!batches.every((batch) => batch !== undefined)) return;
    for (const { outside, entries } of batches) {
      this.outside = outside;
      for (const entry of entries) {
        const old = typeof entry === 'string' ? this.find(entry) : undefined;
        if (old) this.remove(old);
        else if (typeof entry !== 'string') this.put(entry);
      }
    }
    if (isWhole) this.savedEntries = batches.reduce((sum, { entries }) => sum + entries.length, 0);
    this.unsaved = [];
  }

  async save(): Promise<void> {
    if (this.unsaved.length === 0) return;
    const isAnew = this.savedEntries > 2 * this.size + SPARE_ENTRIES;
    const entries = isAnew ? [...this.all()] : this.unsaved;
    const batch: Batch = { format: FORMAT, outside: this.outside, entries: entries.map(withoutChildren) };
    const saved = (isAnew ? 0 : this.savedEntries) + entries.length;
    this.savedEntries = Infinity;
    const line = `${JSON.stringify(batch)}\n`;
    if (isAnew) writeWhole(this.file, line);
    else await appendFile(this.file, line);
    [this.savedEntries, this.unsaved] = [saved, []];
  }

  find(path: string): Node | undefined {
    const [siblings, name] = this.placeOf(path);
    return siblings?.get(name);
  }

  /** Takes the place of the node at its path, and a folder keeps that one's children. */
  put(node: Node): Node {
    const [siblings, name] = this.placeOf(node.path);
    const old = siblings?.get(name);
    if (old) this.count(old, -1);
    if (node.kind === 'folder' && !node.skipped) node.children = old?.children ?? new Map();
    siblings?.set(name, node);
    this.count(node, 1);
    this.unsaved.push(node);
    return node;
  }

  /** Returns all that went, outermost first. */
  remove(node: Node): Node[] {
    const [siblings, name] = this.placeOf(node.path);
    const gone = [...this.all([node])];
    siblings?.delete(name);
    for (const each of gone) this.count(each, -1);
    this.unsaved.push(node.path);
    return gone;
  }

  *all(nodes: Iterable<Node> = this.roots.values()): Generator<Node> {
    for (const node of nodes) {
      yield node;
      if (node.children) yield* this.all(node.children.values());
    }
  }

  private placeOf(path: string): [Map<string, Node> | undefined, string] {
    if (path === '' || this.outside.includes(path)) return [this.roots, path];
    const slash = path.lastIndexOf('/');
    if (path.startsWith('../') && !this.outside.some((root) => path.startsWith(`${root}/`))) return [undefined, path];
    return [this.find(path.slice(0, Math.max(slash, 0)))?.children, path.slice(slash + 1)];
  }

  private count(node: Node, step: 1 | -1): void {
    this.size += step;
    if (node.id !== undefined && !node.unread) this.copiedBytes[node.share] += step * node.size;
    if (step === -1) this.exceptions.delete(node);
    else if (node.skipped ?? node.unread) this.exceptions.add(node);
  }
}

function withoutChildren(entry: Node | string): Node | string {
  return typeof entry === 'string' || !entry.children ? entry : { ...entry, children: undefined };
}

function parseBatch(line: string): Batch | undefined {
  try {
    const batch = JSON.parse(line) as Batch;
    return batch.format === FORMAT ? batch : undefined;
  } catch {
    return undefined;
  }
}
