import { DomainError, clip } from '@farhand/protocol';
import { constants } from 'node:fs';
import { access } from 'node:fs/promises';
import { join, posix, relative } from 'node:path';
import { fileError } from '../projects/file-errors.js';
import type { Project } from '../projects/project.js';
import { type Entry, type Original, bytesOf, loadOriginal, sameContent, sameEntry } from './entry.js';
import { twinsInProject } from './hard-links.js';
import { type FileStep, foldersAbove } from './transaction/steps.js';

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

  constructor(private readonly project: Project) {}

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
    const path = posix.normalize(given);
    // What lay beyond a link or file that this draft removes no longer counts. The transaction checks such a path.
    const replaced = foldersAbove(path).some((folder) => this.isVacated(this.slots.get(folder)));
    if (replaced) return this.slots.get(path) ?? this.add(path, {});
    const entry = await this.project.resolveEntry(given).catch((error: unknown) => {
      throw fileError(error, given);
    });
    return this.slot(relative(this.project.root, entry));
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

  async steps(): Promise<FileStep[]> {
    const steps: FileStep[] = [];
    const inodes = new Map<string, string>();
    for (const { path, to, before, after } of this.changes()) {
      const { stamp: seen = null, hardLinks } = this.slots.get(path)?.original ?? {};
      // A move can neither wait for its own name to become a folder nor empty the folder that it replaces.
      const moves = to !== undefined && sameEntry(before, after) && !this.swapsWithFolder(path, to);
      if (moves) steps.push({ kind: 'rename', path, to, seen });
      else if (to !== undefined || !after) steps.push({ kind: 'delete', path, seen });
      if (moves || !after) continue;

      const target = to === undefined ? { path, seen } : { path: to, seen: null };
      const content = bytesOf(after, path);
      if (after.link) {
        steps.push({ kind: 'link', ...target, target: content.toString() });
        continue;
      }
      if (before && !before.link && !sameContent(before, after)) await this.requireWritable(path, before);
      if (hardLinks && inodes.has(hardLinks.inode)) throw sameFile(inodes.get(hardLinks.inode) ?? '', path);
      if (hardLinks) inodes.set(hardLinks.inode, path);
      const inPlace = hardLinks && (await this.keepsHardLinks(path, hardLinks, to === undefined));
      steps.push({ kind: 'write', ...target, content, mode: after.mode, executable: after.executable, inPlace });
    }
    return steps;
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

  private swapsWithFolder(from: string, to: string): boolean {
    const isFilled = (slot: Slot | undefined): boolean => slot?.entry !== undefined;
    if (foldersAbove(from).some((folder) => isFilled(this.slots.get(folder)))) return true;
    return [to, ...this.slots.keys()].some((path) => path.startsWith(`${from}/`));
  }

  /** Replacing a file needs no right to write it, but whoever took that right away meant it. */
  private async requireWritable(path: string, { mode = 0 }: Entry): Promise<void> {
    if ((mode & 0o222) === 0) {
      const next = 'It may be generated or locked on purpose. If not, chmod +w it first.';
      throw new DomainError('read_only_file', `${clip(path, 200)} is read-only.`, next);
    }
    await access(join(this.project.root, path), constants.W_OK).catch((error: unknown) => {
      throw fileError(error, path);
    });
  }

  private async keepsHardLinks(
    path: string,
    links: { inode: string; count: number },
    stays: boolean,
  ): Promise<boolean> {
    const twins = stays ? await twinsInProject(this.project, path, links) : undefined;
    const untouched = (twin: Slot | undefined): boolean => !twin || twin.entry === twin.original.entry;
    const keeps = twins?.every((twin) => untouched(this.slots.get(twin))) ?? false;
    this.warnings.push(
      keeps
        ? `${path} is a hard link, so this also changes ${clip(twins?.join(', ') ?? '', 200)}.`
        : `${path} is split from its hard links, which may lie outside the project: they keep the old content.`,
    );
    return keeps;
  }
}

export function sameFile(one: string, other: string): DomainError {
  const names = one === other ? `${one} appears twice` : `${one} and ${other} are the same file`;
  return new DomainError('duplicate_path', `${clip(names, 400)}.`, 'Put all of its edits in one change.');
}
