import { readFileSync } from 'node:fs';
import { readlink } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { fileError } from '../../files/file-errors.js';
import { requireRegular, stampOf } from '../../files/open-file.js';
import { readdir } from '../../files/quick-fs.js';
import { parsePackedRefs, withoutRefs } from '../../git/packed-refs.js';
import type { Project } from '../../projects/project.js';
import type { DraftChange, Slot } from '../draft.js';
import { type Original, bytesOf, contentOf, entryOf, sameContent, sameEntry } from '../entry.js';
import { attributesOf, hasRealParent, ifAbsent, sha256Of, statEntry } from '../transaction/disk.js';
import { withRealFile } from '../transaction/real-file.js';
import type { CommitOptions, FileStep } from '../transaction/steps.js';
import type { Plan } from './revert-record.js';
import { FOLDER, type KeptEntry, type UndoRecord, gitPartOf, isFolder, unreadId } from './undo-log.js';

const SMALL_BYTES = 256 * 1024;

/** The sandbox mounts these, as it does secret files, and a rename would lift the mount from running processes. */
const MOUNTED_IN_GIT = /^(config(\.worktree)?$|hooks\/)/;

/**
 * As a `Draft`, for the paths that commands have changed. Those include what no edit may touch, and may be very many,
 * so it holds no contents. A rename is a deletion and a write, and a ref stands as its own file, even while Git keeps it in `packed-refs`.
 */
export class Restoration implements Plan {
  private readonly slots = new Map<string, Slot>();
  private readonly repos = new Map<string, string>();
  private readonly unreadIds = new Set<string>();
  /** The paths that their last record left unread, which are too large to read now as well. */
  private readonly leftUnread = new Set<string>();
  private readonly listings = new Map<string, Set<string>>();
  private readonly packs = new Map<string, { original: Original; bytes?: Buffer; refs: Map<string, string> }>();

  constructor(
    private readonly project: Project,
    records: UndoRecord[],
  ) {
    for (const { path, repo, before, after } of records) {
      if (repo !== undefined) this.repos.set(path, repo);
      for (const state of [before, after]) if (state?.unread) this.unreadIds.add(state.sha256);
      if (after?.unread) this.leftUnread.add(path);
      else this.leftUnread.delete(path);
    }
  }

  async recorded(path: string, repo = this.repos.get(path)): Promise<Slot> {
    const known = this.slots.get(path);
    if (known) return known;
    let original = await this.load(path, repo).catch((error: unknown) => {
      throw fileError(error, path);
    });
    if (repo !== undefined && gitPartOf({ path, repo }) === 'ref') {
      const packed = (await this.packOf(repo)).refs.get(path.slice(repo.length + 1));
      const entry = original.entry ?? (packed === undefined ? undefined : entryOf(Buffer.from(packed)));
      original = { ...original, entry: entry && { ...entry, mode: undefined } };
    }
    const slot = { path, original, entry: original.entry };
    this.slots.set(path, slot);
    return slot;
  }

  /** The paths of the refs that a repository has on the disk. */
  async refsOf(repo: string): Promise<string[]> {
    const under = async (path: string): Promise<string[]> => {
      const real = join(this.project.root, path);
      const stats = (await hasRealParent(real)) ? await statEntry(real) : undefined;
      if (!stats?.isDirectory()) return stats ? [path] : [];
      return (await Promise.all((await readdir(real)).map((name) => under(`${path}/${name}`)))).flat();
    };
    const packed = [...(await this.packOf(repo)).refs.keys()].map((name) => `${repo}/${name}`);
    return [...new Set([...packed, ...(await under(`${repo}/refs`))])];
  }

  changes(): (DraftChange & Pick<UndoRecord, 'repo'>)[] {
    return [...this.slots.values()]
      .filter(({ original, entry }) => !sameEntry(original.entry, entry))
      .map(({ path, original, entry }) => ({ path, repo: this.repos.get(path), before: original.entry, after: entry }));
  }

  /** What makes it real. Each step is fenced by what was seen. */
  transaction(): { steps: FileStep[] } & Required<Pick<CommitOptions, 'modes' | 'prune'>> {
    const [steps, prune, modes] = [[] as FileStep[], [] as string[], new Map<string, number>()];
    const goneRefs = new Set<string>();
    for (const change of this.changes()) {
      const { path, before, after } = change;
      const seen = this.slots.get(path)?.original.stamp ?? null;
      if (after?.mode !== undefined && (isFolder(change) || sameContent(before, after))) modes.set(path, after.mode);
      else if (isFolder(change)) prune.push(path.slice(0, -1));
      else if (after) steps.push(this.writing(path, after));
      else if (seen !== null) steps.push({ kind: 'delete', path, seen, restores: true });
      if (!after && gitPartOf(change) === 'ref') goneRefs.add(path);
    }
    for (const [repo, { original, bytes, refs }] of this.packs) {
      const gone = new Set([...refs.keys()].filter((name) => goneRefs.has(`${repo}/${name}`)));
      if (!bytes || gone.size === 0) continue;
      const [step, content] = [
        { path: `${repo}/packed-refs`, seen: original.stamp, restores: true },
        withoutRefs(bytes, gone),
      ];
      steps.push(content ? { kind: 'write', ...step, content } : { kind: 'delete', ...step });
    }
    return { steps, prune, modes };
  }

  private writing(path: string, entry: KeptEntry): FileStep {
    const { stamp: seen = null, hardLinks, entry: present } = this.slots.get(path)?.original ?? {};
    const step = { path, seen, restores: true };
    const { file, mode } = entry;
    if (entry.link) return { kind: 'link', ...step, target: bytesOf(entry, path).toString() };
    if (entry.unread && file) return { kind: 'adopt', ...step, source: file.path, mode };
    const repo = this.repos.get(path);
    const isMounted =
      repo === undefined ? this.project.secrets.hides(path) : MOUNTED_IN_GIT.test(path.slice(repo.length + 1));
    const content = contentOf(entry, path);
    // A command could have made the path a second name of a file that lies elsewhere.
    return { kind: 'write', ...step, content, mode, replaces: present?.sha256, inPlace: isMounted && !hardLinks };
  }

  private async packOf(repo: string): Promise<{ refs: Map<string, string> }> {
    const known = this.packs.get(repo);
    if (known) return known;
    const original = await this.load(`${repo}/packed-refs`, repo);
    const path = original.entry?.file?.path;
    const bytes = path === undefined ? undefined : await withRealFile(path, ({ fd }) => readFileSync(fd));
    const pack = { original, bytes, refs: parsePackedRefs(bytes) };
    this.packs.set(repo, pack);
    return pack;
  }

  private async load(path: string, repo: string | undefined): Promise<Original> {
    const real = join(this.project.root, path).replace(/\/$/, '');
    const seen = (await hasRealParent(real)) ? await statEntry(real) : undefined;
    if (!seen || !(await this.isSpeltSo(real)) || seen.isDirectory() !== isFolder({ path })) return {};
    const [{ mode }, stamp] = [attributesOf(seen), stampOf(seen)];
    if (seen.isDirectory()) return { entry: { sha256: FOLDER, mode } };
    if (seen.isSymbolicLink()) return { entry: entryOf(await readlink(real, 'buffer'), { link: true }), stamp };
    requireRegular(seen, path);
    const entry = await withRealFile(real, async ({ fd, stats, source }): Promise<KeptEntry> => {
      const id = unreadId(stats, gitPartOf({ path, repo }) === 'object');
      const found = { mode, place: 'project', file: { path: real, size: stats.size } } as const;
      if (this.unreadIds.has(id) || this.leftUnread.has(path)) return { ...found, sha256: id, unread: true };
      return { ...found, sha256: stats.size > SMALL_BYTES ? await sha256Of(source) : entryOf(readFileSync(fd)).sha256 };
    });
    return {
      entry,
      stamp,
      ...(seen.nlink > 1n && { hardLinks: { inode: `${seen.dev}:${seen.ino}`, count: Number(seen.nlink) } }),
    };
  }

  /** A disk that ignores letter case finds a renamed file under its old name too. */
  private async isSpeltSo(real: string): Promise<boolean> {
    const names = this.listings.get(dirname(real)) ?? new Set(await readdir(dirname(real)).catch(ifAbsent));
    this.listings.set(dirname(real), names);
    return names.has(basename(real));
  }
}
