import { DomainError } from '@farhand/protocol';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { SnapshotSettings } from '../config/snapshot-settings.js';
import { filterInTurns } from '../git/in-turns.js';
import { type RawPath, fields, nulTerminated, shown } from '../git/raw-path.js';
import type { SecretsPolicy } from '../projects/secrets-policy.js';
import type { ObjectStore } from './object-store.js';
import { type Listing, isSameListing, listSource, listedPaths } from './source-listing.js';
import { standInFor } from './stand-in.js';
import { type SurveyedFile, survey } from './survey.js';

export const MB = 1024 * 1024;
const BLOCK_BYTES = 4096;
const ATTEMPTS = 4;
/** The coarsest clock of a file system: a file may change again within this time and keep its timestamps. */
const TIMESTAMP_GRAIN_MS = 2000;

export interface Snapshot {
  tree: string;
  /** By this time it was known which files to read. */
  surveyedAt: number;
  /** The files that were read after that. */
  read: RawPath[];
  /** At most what they added to the store. */
  bytes: number;
}

/** What the last update left. Without it, the next one starts from the index on disk. */
interface Known {
  tree?: string;
  listing: Listing;
  /** The listed paths that are not secret. */
  wanted: Set<RawPath>;
  /** Wanted, but not in the index, so Git would not notice them coming back. */
  absent: RawPath[];
  /** Changed so shortly before they were read that their timestamps prove nothing. */
  unsettled: Set<RawPath>;
}

/** Keeps the store's index equal to a project's source. Only one update may run at a time. */
export class SourceIndex {
  private known?: Known;
  /** Git sees a stand-in as changed every time, so these remember the file that each was made from. */
  private standIns = new Map<RawPath, string>();

  constructor(
    private readonly store: ObjectStore,
    private readonly secrets: SecretsPolicy,
    private readonly settings: SnapshotSettings,
    private readonly closing: AbortSignal,
  ) {}

  /** A file may vanish or change while Git reads it, and a crash may leave a lock or half an index: so it retries. */
  async update(): Promise<Snapshot> {
    for (let attempt = 1; ; attempt++) {
      try {
        return await this.attempt();
      } catch (error) {
        this.known = undefined;
        this.standIns.clear();
        if (attempt === ATTEMPTS || (error instanceof DomainError && error.kind !== 'git_failed')) throw error;
        if (attempt === ATTEMPTS - 1) await rm(join(this.store.dir, 'index'), { force: true });
      }
    }
  }

  private async attempt(): Promise<Snapshot> {
    const startedAt = Date.now();
    const known = this.known ?? (await this.recover());
    const git = this.store.git();
    const [listing, touched] = await Promise.all([
      listSource(this.store, this.closing),
      git.run(['diff-files', '--name-only', '-z']).then(fields),
    ]);
    const { wanted, added, dropped } = await this.compare(known, listing);
    const suspects = new Set(
      [...added, ...touched, ...known.absent, ...known.unsettled].filter((path) => wanted.has(path)),
    );
    const files = await survey(this.store.root, suspects);
    const surveyedAt = Date.now();
    for (const { path } of files) suspects.delete(path);

    const isKept = ({ stats, readable }: SurveyedFile): boolean =>
      readable && stats.size <= this.settings.max_file_mb * MB;
    const kept = files.filter(isKept);
    const bytes = kept.reduce((sum, { stats }) => sum + Math.max(stats.size, BLOCK_BYTES), 0);
    if (bytes > this.settings.max_store_mb * MB) throw tooLarge(`${Math.ceil(bytes / MB)} MB`, 'max_store_mb');

    // Git skips a file whose timestamps it knows, so an unsettled one is removed to have it read again.
    const wasAbsent = new Set(known.absent);
    const gone = [...suspects].filter((path) => !wasAbsent.has(path));
    const removed = [...dropped, ...gone, ...kept.map(({ path }) => path).filter((path) => known.unsettled.has(path))];
    const entries = [
      ...removed.map((path) => `0 ${'0'.repeat(40)}\t${path}`),
      ...(await this.standInEntries(
        files.filter((file) => !isKept(file)),
        startedAt,
      )),
    ];
    if (entries.length > 0) await git.run(['update-index', '-z', '--index-info'], { input: nulTerminated(entries) });
    if (kept.length > 0) {
      const input = nulTerminated(kept.map(({ path }) => path));
      await git.run(['update-index', '--add', '--replace', '-z', '--stdin'], { input });
    }
    const unchanged = entries.length + kept.length === 0 ? known.tree : undefined;
    const tree = unchanged ?? (await git.text(['write-tree']));
    const unsettled = new Set(kept.filter((file) => !isSettled(file, startedAt)).map(({ path }) => path));
    this.known = { tree, listing, wanted, absent: [...suspects], unsettled };
    return { tree, surveyedAt, read: files.map(({ path }) => path), bytes };
  }

  private async recover(): Promise<Known> {
    await this.store.create();
    await rm(join(this.store.dir, 'index.lock'), { force: true });
    const wanted = new Set(fields(await this.store.git().run(['ls-files', '-z'])));
    return { listing: [], wanted, absent: [], unsettled: new Set() };
  }

  private async compare(
    known: Known,
    listing: Listing,
  ): Promise<{ wanted: Set<RawPath>; added: RawPath[]; dropped: RawPath[] }> {
    if (isSameListing(known.listing, listing)) return { wanted: known.wanted, added: [], dropped: [] };
    const listed = listedPaths(listing);
    if (listed.size > this.settings.max_files) throw tooLarge(`${listed.size} files`, 'max_files');
    // An index from an earlier start may have been made under another secrets policy.
    const isCleared = (path: RawPath): boolean => known.tree !== undefined && known.wanted.has(path);
    const paths = await filterInTurns(listed, (path) => isCleared(path) || !this.secrets.hides(shown(path)));
    const wanted = new Set(paths);
    const added = paths.filter((path) => !known.wanted.has(path));
    return { wanted, added, dropped: [...known.wanted].filter((path) => !wanted.has(path)) };
  }

  /** Index entries for the stand-ins that are new or out of date. */
  private async standInEntries(files: SurveyedFile[], startedAt: number): Promise<string[]> {
    const current = new Map<RawPath, string>();
    const entries: string[] = [];
    for (const file of files) {
      const signature = JSON.stringify(file.stats);
      if (isSettled(file, startedAt)) current.set(file.path, signature);
      if (this.standIns.get(file.path) === signature) continue;
      const id = await this.store.write(await standInFor(this.store.root, file, this.closing));
      entries.push(`${file.stats.mode & 0o100 ? '100755' : '100644'} ${id}\t${file.path}`);
    }
    this.standIns = current;
    return entries;
  }
}

function isSettled({ stats }: SurveyedFile, at: number): boolean {
  return stats.ctimeMs < at - TIMESTAMP_GRAIN_MS;
}

function tooLarge(amount: string, setting: string): DomainError {
  return new DomainError(
    'snapshot_too_large',
    `The project's source is too large to snapshot (${amount}).`,
    `Add what is not source to .gitignore, or ask the user to raise snapshots.${setting}.`,
  );
}
