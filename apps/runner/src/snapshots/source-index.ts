import { DomainError } from '@farhand/protocol';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { SnapshotSettings } from '../config/snapshot-settings.js';
import { type RawPath, fields, nulTerminated, shown } from '../git/raw-path.js';
import { inTurns } from '../pacing/turns.js';
import type { SecretsPolicy } from '../projects/secrets-policy.js';
import type { CheckOutputs } from './check-outputs.js';
import type { ObjectStore } from './object-store.js';
import { ListedPaths, type Listing, listSource } from './source-listing.js';
import { standInFor } from './stand-in.js';
import { type SurveyedFile, survey } from './survey.js';

export const MB = 1024 * 1024;
const BLOCK_BYTES = 4096;
const ATTEMPTS = 4;

export interface Snapshot {
  tree: string;
  /** At most what it added to the store. */
  bytes: number;
}

/** What the last update left. Without it, the next one starts from the index on disk. */
interface Known {
  tree?: string;
  listed: ListedPaths;
  /** The listed paths that are not secret. */
  wanted: Set<RawPath>;
  /** Wanted, but not in the index, so Git would not notice them coming back. */
  absent: Set<RawPath>;
  /** The stamps of the files that Git cannot vouch for: stand-ins, and those changed just before they were read. */
  watched: Map<RawPath, string | undefined>;
}

/** Keeps the store's index equal to a project's source. Only one update may run at a time. */
export class SourceIndex {
  private known?: Known;

  constructor(
    private readonly store: ObjectStore,
    private readonly outputs: CheckOutputs,
    private readonly secrets: SecretsPolicy,
    private readonly settings: SnapshotSettings,
    private readonly closing: AbortSignal,
  ) {}

  /** As of the last update. */
  get paths(): ReadonlySet<RawPath> {
    return this.known?.wanted ?? new Set();
  }

  /** A file may vanish or change while Git reads it, and a crash may leave a lock or half an index: so it retries. */
  async update(): Promise<Snapshot> {
    for (let attempt = 1; ; attempt++) {
      try {
        return await this.attempt();
      } catch (error) {
        this.known = undefined;
        if (attempt === ATTEMPTS || (error instanceof DomainError && error.kind !== 'git_failed')) throw error;
        if (attempt === ATTEMPTS - 1) await rm(join(this.store.dir, 'index'), { force: true });
      }
    }
  }

  private async attempt(): Promise<Snapshot> {
    const known = this.known ?? (await this.recover());
    const git = this.store.withIndex();
    const [listing, touched] = await Promise.all([
      listSource(this.store, this.closing).then((all) => this.outputs.leaveOutOf(all)),
      git.run(['diff-files', '--name-only', '-z']).then((output) => new Set(fields(output))),
    ]);
    const { added, dropped } = await this.follow(known, listing);
    const suspects = [...new Set([...added, ...touched, ...known.absent, ...known.watched.keys()])].filter((path) =>
      known.wanted.has(path),
    );
    const files = await survey(this.store.root, suspects);
    const present = new Set(files.map(({ path }) => path));
    const absent = new Set(suspects.filter((path) => !present.has(path)));

    // Git calls a stand-in touched every time, since it is no copy of the file.
    const changed = files.filter(
      (file) => !isAsBefore(file, known.watched) || (touched.has(file.path) && this.isCopied(file)),
    );
    const copied = changed.filter((file) => this.isCopied(file));
    const bytes = copied.reduce((sum, { stats }) => sum + Math.max(stats.size, BLOCK_BYTES), 0);
    if (bytes > this.settings.max_store_mb * MB) throw tooLarge(`${Math.ceil(bytes / MB)} MB`, 'max_store_mb');

    // Git would skip a file in which it sees no change, so that is removed to have it read again.
    const unnoticed = copied.map(({ path }) => path).filter((path) => known.watched.has(path) && !touched.has(path));
    const removed = [...dropped, ...[...absent].filter((path) => !known.absent.has(path)), ...unnoticed];
    const entries = removed.map((path) => `0 ${'0'.repeat(40)}\t${path}`);
    for (const file of changed) if (!this.isCopied(file)) entries.push(await this.standInEntry(file));
    if (entries.length > 0) await git.run(['update-index', '-z', '--index-info'], { input: nulTerminated(entries) });
    const allFound = copied.length === 0 || (await this.add(copied));
    const tree = (entries.length + copied.length === 0 ? known.tree : undefined) ?? (await git.text(['write-tree']));

    const toWatch = files.filter((file) => !allFound || !file.settled || !this.isCopied(file));
    const watched = new Map(toWatch.map(({ path, stamp }) => [path, allFound ? stamp : undefined]));
    this.known = { ...known, tree, absent, watched };
    return { tree, bytes };
  }

  private isCopied({ stats, readable }: SurveyedFile): boolean {
    return readable && stats.size <= this.settings.max_file_mb * MB;
  }

  /** False if a file vanished before Git came to it. */
  private async add(files: SurveyedFile[]): Promise<boolean> {
    const args = ['update-index', '--add', '--remove', '--replace', '--verbose', '-z', '--stdin'];
    const report = await this.store.withIndex().text(args, { input: nulTerminated(files.map(({ path }) => path)) });
    return !/^remove '/m.test(report);
  }

  private async recover(): Promise<Known> {
    await this.store.create();
    await rm(join(this.store.dir, 'index.lock'), { force: true });
    const wanted = new Set(fields(await this.store.withIndex().run(['ls-files', '-z'])));
    return { listed: new ListedPaths(), wanted, absent: new Set(), watched: new Map() };
  }

  /** Brings `listed` and `wanted` up to a new listing, at a cost that follows the change and not the project. */
  private async follow(
    { tree, listed, wanted }: Known,
    listing: Listing,
  ): Promise<{ added: RawPath[]; dropped: RawPath[] }> {
    const affected = listed.update(listing);
    if (listed.size > this.settings.max_files) throw tooLarge(`${listed.size} files`, 'max_files');
    // An index from an earlier start may hold files that have gone since, or that are secret by now.
    if (tree === undefined) for (const path of wanted) affected.add(path);
    const added: RawPath[] = [];
    const dropped: RawPath[] = [];
    await inTurns(affected, (path) => {
      if (!listed.has(path) || this.secrets.hides(shown(path))) {
        if (wanted.delete(path)) dropped.push(path);
      } else if (!wanted.has(path)) {
        wanted.add(path);
        added.push(path);
      }
    });
    return { added, dropped };
  }

  private async standInEntry(file: SurveyedFile): Promise<string> {
    const id = await this.store.write(await standInFor(this.store.root, file, this.closing));
    return `${file.stats.mode & 0o100 ? '100755' : '100644'} ${id}\t${file.path}`;
  }
}

function isAsBefore({ path, stamp }: SurveyedFile, watched: Known['watched']): boolean {
  return stamp !== undefined && stamp === watched.get(path);
}

function tooLarge(amount: string, setting: string): DomainError {
  return new DomainError(
    'snapshot_too_large',
    `The project's source is too large to snapshot (${amount}).`,
    `Add what is not source to .gitignore, or ask the user to raise snapshots.${setting}.`,
  );
}
