import { DomainError, clip } from '@farhand/protocol';
import { join, posix, relative } from 'node:path';
import { fileError } from '../files/file-errors.js';
import type { Project } from '../projects/project.js';
import { type Entry, type Original, loadOriginal, sameEntry } from './entry.js';
import { hasRealParent } from './transaction/disk.js';
import { admit } from './transaction/layout.js';
import { foldersAbove } from './transaction/steps.js';

const MAX_HELD_BYTES = 256 * 1024 * 1024;

/** One path of a draft. Assigning to `entry` plans a change. */
export interface Slot {
  /** Project-relative, with no link among its folders. */
  readonly path: string;
  readonly original: Original;
  entry: Entry | undefined;
}

/** What a draft does to one file. With `to`, the file ends under that name. */
export interface DraftChange {
  path: string;
  to?: string;
  before?: Entry;
  after?: Entry;
}

/** The project as it would be after some changes. Every edit tool plans on one, and nothing is written meanwhile. */
export class Draft {
  readonly warnings: string[] = [];
  private readonly slots = new Map<string, Slot>();
  /** From each renamed file's present slot to its first. */
  private readonly origins = new Map<Slot, Slot>();
  private heldBytes = 0;

  constructor(readonly project: Project) {}

  /** The file that a path leads to, through any links. */
  async file(given: string): Promise<Slot> {
    const named = await this.name(given);
    if (!named.entry?.link) return named;
    if (named.entry !== named.original.entry) {
      throw new DomainError('duplicate_path', `${clip(given, 200)} is a link made by this call.`, 'Use two calls.');
    }
    return this.slot((await this.project.resolve(given)).realPath);
  }

  /** The name itself, even if it is a link. */
  async name(given: string): Promise<Slot> {
    // Without its slash, "docs/" would quietly become a file called docs.
    if (given.endsWith('/')) {
      throw new DomainError(
        'not_file',
        `${clip(given, 200)} names a folder.`,
        "Give a file's whole path; its folders are made as needed.",
      );
    }
    const path = posix.normalize(given);
    // What lay beyond a link or file that this draft removes no longer counts. The transaction checks such a path.
    const replaced = foldersAbove(path).some((folder) => this.isVacated(this.slots.get(folder)));
    if (replaced) return this.slots.get(path) ?? this.add(path, {});
    const entry = await this.project.resolveEntry(given).catch((error: unknown) => {
      throw fileError(error, given);
    });
    return this.slot(relative(this.project.root, entry));
  }

  /** Where `source` is to move. Another spelling of its own name, which would otherwise stand for it, is taken as given. */
  async destination(given: string, source: Slot): Promise<Slot> {
    const slot = await this.name(given);
    return slot === source ? this.recorded(posix.join(posix.dirname(slot.path), posix.basename(given))) : slot;
  }

  /** A path that was real when it was recorded. If one of its folders is a link by now, nothing is there. */
  async recorded(path: string): Promise<Slot> {
    admit(this.project, path);
    if (await hasRealParent(join(this.project.root, path))) return this.slot(path);
    return this.slots.get(path) ?? this.add(path, {});
  }

  /** The entry of a slot that must hold one. */
  existing({ path, original, entry }: Slot): Entry {
    if (entry) return entry;
    if (!original.isFolder) throw fileError({ code: 'ENOENT' }, path);
    throw new DomainError('not_file', `${clip(path, 200)} is a folder.`, 'Name its files, or use a command.');
  }

  /** On a disk that ignores letter case, a file's new name seems taken by the file itself. */
  releaseOtherSpelling(slot: Slot, source: Slot): void {
    const { stamp, hardLinks } = slot.original;
    const isSource = slot !== source && stamp !== undefined && stamp === source.original.stamp && !hardLinks;
    if (isSource) Object.assign(slot, { original: {}, entry: undefined });
  }

  /** Refuses a slot that holds anything but `source`, the file that is to move there. */
  requireFree(slot: Slot, source?: Slot): void {
    if (source) this.releaseOtherSpelling(slot, source);
    const { path, original, entry } = slot;
    if (entry ?? (original.isFolder && !this.vacatesUnder(path))) {
      throw new DomainError(
        'already_exists',
        `${clip(path, 200)} already exists${entry ? '' : ', as a folder'}.`,
        entry ? 'Edit it, or read it and replace it with its read_revision.' : 'Use another path.',
      );
    }
  }

  /** Notes that what `to` holds came from `from`, so that it moves on the disk and an undo can follow it. */
  renamed(from: Slot, to: Slot): void {
    const origin = this.origins.get(from) ?? from;
    this.origins.delete(from);
    this.origins.set(to, origin);
  }

  changes(): DraftChange[] {
    const changes = new Map<Slot, DraftChange>();
    for (const slot of this.slots.values()) {
      const { path, original, entry } = slot;
      if (!sameEntry(original.entry, entry)) changes.set(slot, { path, before: original.entry, after: entry });
    }
    for (const [to, from] of this.origins) {
      if (!changes.has(from) || from.entry || to.original.entry || !to.entry) continue;
      changes.delete(from);
      changes.set(to, { path: from.path, to: to.path, before: from.original.entry, after: to.entry });
    }
    return [...changes.values()];
  }

  /** The slot of a path that has been looked at. */
  find(path: string): Slot | undefined {
    return this.slots.get(path);
  }

  private async slot(path: string): Promise<Slot> {
    const known = this.slots.get(path);
    if (known) return known;
    const original = await loadOriginal(join(this.project.root, path), path).catch((error: unknown) => {
      throw fileError(error, path);
    });
    if ((this.heldBytes += original.entry?.bytes?.length ?? 0) > MAX_HELD_BYTES) {
      const message = `The files of this call hold over ${MAX_HELD_BYTES / 2 ** 20} MiB together.`;
      throw new DomainError('too_large', message, 'Take fewer at a time.');
    }
    return this.add(path, original);
  }

  private add(path: string, original: Original): Slot {
    const slot = { path, original, entry: original.entry };
    this.slots.set(path, slot);
    return slot;
  }

  private isVacated(slot: Slot | undefined): boolean {
    return slot?.original.entry !== undefined && !slot.entry;
  }

  private vacatesUnder(folder: string): boolean {
    return [...this.slots.values()].some((slot) => slot.path.startsWith(`${folder}/`) && this.isVacated(slot));
  }
}

export function sameFile(one: string, other: string): DomainError {
  const names = one === other ? `${one} appears twice` : `${one} and ${other} are the same file`;
  return new DomainError('duplicate_path', `${clip(names, 400)}.`, 'Put all of its edits in one change.');
}
